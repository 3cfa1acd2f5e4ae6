#include "protocol/mcp/methods.h"

#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "base/json_reader.h"
#include "base/log.h"
#include "base/utf8.h"
#include "protocol/mcp/elicitation.h"
#include "protocol/mcp/refused_calls.h"
#include "protocol/rpc/json_rpc.h"

namespace protocol {

using base::JsonWriter;
using base::member;
using base::text_of;

struct Method {
  enum class Era { legacy, modern, both };

  std::string_view name;
  void (*write_result)(const Request&, Features&, JsonWriter&);
  Era era = Era::both;
  bool cacheable = false;
  bool may_block = false;
};

namespace {

using nlohmann::json;

// Thrown in place of a result that is complete.
struct InputRequired {
  Outcome outcome;
};

std::string_view cursor_of(const Request& request) {
  const json& cursor = member(request.params, "cursor");
  if (!cursor.is_string() && !cursor.is_null())
    throw RpcError(RpcCode::invalid_params, "params.cursor must be a string.");
  return text_of(cursor);
}

[[noreturn]] void throw_unknown_cursor() {
  throw RpcError(RpcCode::invalid_params, "Unknown cursor. List again without one.");
}

void write_server_info(const ServerInfo& info, JsonWriter& out) {
  out.begin_object().key("name").string(info.name).key("version").string(info.version).end_object();
}

void write_unless_empty(std::string_view key, std::string_view text, JsonWriter& out) {
  if (!text.empty()) out.key(key).string(text);
}

void write_offer(const Features& features, JsonWriter& out) {
  out.key("capabilities").splice(R"({"tools":{"listChanged":true},"resources":{"listChanged":true}})");
  write_unless_empty("instructions", features.instructions(), out);
}

void initialize(const Request& request, Features& features, JsonWriter& out) {
  out.key("protocolVersion").string(name_of(request.revision));
  write_server_info(features.info(), out.key("serverInfo"));
  write_offer(features, out);
}

void discover(const Request&, Features& features, JsonWriter& out) {
  write_modern_revisions(out.key("supportedVersions"));
  write_offer(features, out);
}

void ping(const Request&, Features&, JsonWriter&) {}

void write_tool(const Tool& tool, Revision revision, JsonWriter& out) {
  out.begin_object().key("name").string(tool.name);
  write_unless_empty("description", tool.description, out);
  out.key("inputSchema").splice(tool.input_schema);
  if (has_structured_content(revision) && !tool.output_schema.empty()) {
    out.key("outputSchema").splice(tool.output_schema);
  }
  if (has_tool_annotations(revision)) {
    out.key("annotations").begin_object();
    out.key("readOnlyHint").boolean(tool.read_only).key("destructiveHint").boolean(!tool.read_only);
    out.key("idempotentHint").boolean(tool.read_only).key("openWorldHint").boolean(false);
    out.end_object();
  }
  out.end_object();
}

void list_tools(const Request& request, Features& features, JsonWriter& out) {
  if (!cursor_of(request).empty()) throw_unknown_cursor();
  out.key("tools").begin_array();
  for (const Tool& tool : features.tools()) write_tool(tool, request.revision, out);
  out.end_array();
}

[[noreturn]] void refuse_call(std::string_view method, const Request& request, Features& features,
                              const char* complaint) {
  report_refused_call(method, request.params, request.call, features);
  throw RpcError(RpcCode::invalid_params, complaint);
}

void call_tool(const Request& request, Features& features, JsonWriter& out) {
  static const json no_arguments = json::object();
  const json& arguments = member(request.params, "arguments");
  if (!member(request.params, "name").is_string()) {
    refuse_call("tools/call", request, features, "params.name must be a string.");
  }
  if (!arguments.is_object() && !arguments.is_null()) {
    refuse_call("tools/call", request, features, "params.arguments must be an object.");
  }
  const std::string& name = text_of(member(request.params, "name"));
  const std::optional<Outcome> outcome =
      features.call_tool(name, arguments.is_null() ? no_arguments : arguments, request.call);
  if (!outcome) throw RpcError(RpcCode::invalid_params, fmt::format("Unknown tool: {}", base::excerpt(name)));

  if (!outcome->prompt.empty()) throw InputRequired{*outcome};

  out.reserve(outcome->json.size() * 5 / 2 + 256);  // Two copies, one of them escaped.
  out.key("content").begin_array().begin_object();
  out.key("type").string("text").key("text").string(outcome->json);
  out.end_object().end_array();
  // Some clients check even a failure's structuredContent against the schema of a success.
  if (outcome->is_error) {
    out.key("isError").boolean(true);
  } else if (has_structured_content(request.revision)) {
    out.key("structuredContent").splice(outcome->json);
  }
}

void list_resources(const Request& request, Features& features, JsonWriter& out) {
  const std::optional<ResourcePage> page = features.resources(cursor_of(request));
  if (!page) throw_unknown_cursor();
  out.key("resources").begin_array();
  for (const Resource& resource : page->resources) {
    out.begin_object().key("uri").string(resource.uri).key("name").string(resource.name);
    write_unless_empty("description", resource.description, out);
    out.key("mimeType").string("application/json").end_object();
  }
  out.end_array();
  write_unless_empty("nextCursor", page->next_cursor, out);
}

void list_resource_templates(const Request& request, Features&, JsonWriter& out) {
  if (!cursor_of(request).empty()) throw_unknown_cursor();
  out.key("resourceTemplates").begin_array().end_array();
}

void read_resource(const Request& request, Features& features, JsonWriter& out) {
  if (!member(request.params, "uri").is_string()) {
    refuse_call("resources/read", request, features, "params.uri must be a string.");
  }
  const std::string& uri = text_of(member(request.params, "uri"));
  std::optional<Outcome> outcome = features.read_resource(uri, request.call);
  if (!outcome) {
    throw RpcError(is_modern(request.revision) ? RpcCode::invalid_params : RpcCode::resource_not_found,
                   "Unknown resource.", JsonWriter().begin_object().key("uri").string(uri).end_object().take());
  }
  if (outcome->is_error) {
    throw RpcError(RpcCode::internal_error, "The resource could not be read.", std::move(outcome->json));
  }
  out.key("contents").begin_array().begin_object();
  out.key("uri").string(uri).key("mimeType").string("application/json").key("text").string(outcome->json);
  out.end_object().end_array();
}

constexpr std::array<Method, 8> methods = {{
    {.name = "tools/call", .write_result = call_tool, .may_block = true},
    {.name = "tools/list", .write_result = list_tools, .cacheable = true},
    {.name = "resources/read", .write_result = read_resource, .cacheable = true, .may_block = true},
    {.name = "resources/list", .write_result = list_resources, .cacheable = true},
    {.name = "resources/templates/list", .write_result = list_resource_templates, .cacheable = true},
    {.name = "server/discover", .write_result = discover, .era = Method::Era::modern, .cacheable = true},
    {.name = "initialize", .write_result = initialize, .era = Method::Era::legacy},
    {.name = "ping", .write_result = ping, .era = Method::Era::legacy},
}};

void write_modern_members(std::string_view type, const Method& method, const Features& features, JsonWriter& out) {
  out.key("resultType").string(type);
  // What is offered can depend on the caller, and a view can be altered at any time.
  if (method.cacheable) out.key("ttlMs").number(0).key("cacheScope").string("private");
  write_server_info(features.info(), out.key("_meta").begin_object().key("io.modelcontextprotocol/serverInfo"));
  out.end_object();
}

}  // namespace

const Method& find_method(std::string_view name, Revision revision) {
  const Method::Era era = is_modern(revision) ? Method::Era::modern : Method::Era::legacy;
  for (const Method& method : methods) {
    if (method.name == name && (method.era == era || method.era == Method::Era::both)) return method;
  }
  throw RpcError(RpcCode::method_not_found, fmt::format("Unknown method: {}", base::excerpt(name)));
}

bool may_block(const Method& method) { return method.may_block; }

std::string reply_to(const Method& method, const Request& request, Features& features) {
  try {
    JsonWriter reply = begin_result(request.id);
    if (is_modern(request.revision)) write_modern_members("complete", method, features, reply);
    method.write_result(request, features, reply);
    return end_result(reply);
  } catch (const InputRequired& needed) {
    JsonWriter reply = begin_result(request.id);
    write_modern_members("input_required", method, features, reply);
    write_input_request(needed.outcome.prompt, needed.outcome.state, reply);
    return end_result(reply);
  } catch (const RpcError& error) {
    return error_reply(request.id, error);
  } catch (const std::exception& error) {
    base::log_error("{} failed: {}", method.name, error.what());
  } catch (...) {
    base::log_error("{} failed with an unknown exception", method.name);
  }
  return error_reply(request.id, {RpcCode::internal_error, "Internal error. The server's log has the cause."});
}

}  // namespace protocol
