#pragma once

#include "protocol/mcp/features.h"
#include "server/api/identity.h"
#include "server/api/live_service.h"

namespace api {

// The service as MCP's tools, and each view's description as a resource, as far as one identity may use them.
class McpFeatures final : public protocol::Features {
 public:
  McpFeatures(LiveService& live, const Identity& identity) : live_(live), identity_(identity) {}

  protocol::ServerInfo info() const override;
  std::string instructions() const override;
  std::vector<protocol::Tool> tools() const override;
  protocol::ListChanges& list_changes() override { return live_.list_changes(); }
  std::optional<protocol::Outcome> call_tool(const std::string& name, const nlohmann::json& arguments,
                                             const protocol::Call& call) override;
  std::optional<protocol::ResourcePage> resources(std::string_view cursor) const override;
  std::optional<protocol::Outcome> read_resource(const std::string& uri, const protocol::Call& call) override;
  void note_malformed(std::string_view name, const nlohmann::json& arguments, const protocol::Call& call) override;

  // The scope for lack of which a call was refused. A token's features serve one request, so on one thread.
  const std::string& missing_scope() const { return missing_scope_; }

 private:
  service::Call call_of(const protocol::Call& call, const service::Service& service) const;
  std::optional<protocol::Outcome> call_on(service::Service& service, const std::string& name,
                                           const nlohmann::json& arguments, const protocol::Call& call);

  LiveService& live_;
  const Identity& identity_;
  std::string missing_scope_;
};

}  // namespace api
