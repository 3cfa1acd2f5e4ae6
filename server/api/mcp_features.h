#pragma once

#include <memory>

#include "protocol/features.h"
#include "server/service/service.h"

namespace api {

// The service as MCP's tools, and each view's description as a resource, for one local user.
class McpFeatures final : public protocol::Features {
 public:
  explicit McpFeatures(std::shared_ptr<service::Service> service);

  protocol::ServerInfo info() const override;
  std::string instructions() const override;
  std::vector<protocol::Tool> tools() const override;
  std::optional<protocol::Outcome> call_tool(const std::string& name, const nlohmann::json& arguments,
                                             const protocol::Call& call) override;
  std::optional<protocol::ResourcePage> resources(std::string_view cursor) const override;
  std::optional<protocol::Outcome> read_resource(const std::string& uri, const protocol::Call& call) override;

 private:
  std::shared_ptr<service::Service> service_;
  service::Caller user_;
};

}  // namespace api
