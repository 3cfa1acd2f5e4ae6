#pragma once

#include "protocol/features.h"
#include "server/api/live_service.h"

namespace api {

// The service as MCP's tools, and each view's description as a resource, for one local user.
class McpFeatures final : public protocol::Features {
 public:
  explicit McpFeatures(LiveService& live);

  protocol::ServerInfo info() const override;
  std::string instructions() const override;
  std::vector<protocol::Tool> tools() const override;
  protocol::ListChanges& list_changes() override { return live_.list_changes(); }
  std::optional<protocol::Outcome> call_tool(const std::string& name, const nlohmann::json& arguments,
                                             const protocol::Call& call) override;
  std::optional<protocol::ResourcePage> resources(std::string_view cursor) const override;
  std::optional<protocol::Outcome> read_resource(const std::string& uri, const protocol::Call& call) override;

 private:
  std::optional<protocol::Outcome> call_on(service::Service& service, const std::string& name,
                                           const nlohmann::json& arguments, const protocol::Call& call) const;

  LiveService& live_;
  std::string actor_;
};

}  // namespace api
