#include "protocol/mcp/refused_calls.h"

#include <nlohmann/json.hpp>

#include "base/json_reader.h"
#include "protocol/rpc/json_rpc.h"

namespace protocol {

using base::member;
using base::text_of;
using nlohmann::json;

bool is_call(const json& message) {
  const std::string& method = text_of(member(message, "method"));
  return method == "tools/call" || method == "resources/read";
}

const json& call_named_in(std::string_view text) {
  static const json tool_call{{"method", "tools/call"}};
  static const json resource_read{{"method", "resources/read"}};
  static const json none;
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  if (has("tools/call") || has(R"(tools\/call)")) return tool_call;
  return has("resources/read") || has(R"(resources\/read)") ? resource_read : none;
}

void report_refused_call(std::string_view method, const json& params, const Call& call, Features& features) {
  const bool is_of_a_tool = method == "tools/call";
  const std::string& tool = text_of(member(params, "name"));
  const char* key = is_of_a_tool ? "arguments" : "uri";
  const json& given = member(params, key);
  json arguments = json::object();
  if (is_of_a_tool && given.is_object()) {
    arguments = given;
  } else if (!given.is_null()) {
    arguments[key] = given;
  }
  features.note_malformed(is_of_a_tool && !tool.empty() ? tool : method, arguments, call);
}

}  // namespace protocol
