// MCP's methods. Each turns a request into a call of Features, and its answer into the result that the revision has.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "protocol/mcp/features.h"
#include "protocol/mcp/revision.h"

namespace protocol {

struct Method;

struct Request {
  std::string_view id;
  Revision revision;
  const nlohmann::json& params;
  const Call& call;
};

// Throws RpcError if the revision has no such method.
const Method& find_method(std::string_view name, Revision revision);

bool may_block(const Method& method);

// The whole reply, a result or an error.
std::string reply_to(const Method& method, const Request& request, Features& features);

}  // namespace protocol
