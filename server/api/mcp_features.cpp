#include "server/api/mcp_features.h"

#include <fmt/core.h>

#include <cctype>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "server/service/scopes.h"
#include "server/service/tool_schemas.h"
#include "server/service/view_results.h"

namespace api {
namespace {

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    encoded += std::isalnum(byte) != 0 || c == '_' ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string uri_of(const policy::View& view) {
  return fmt::format("catalog://views/{}/{}", percent_encode(view.id.schema), percent_encode(view.id.name));
}

service::Person::Answer translated(protocol::Answer answer) {
  using Answer = service::Person::Answer;
  if (answer == protocol::Answer::yes) return Answer::yes;
  if (answer == protocol::Answer::no) return Answer::no;
  return answer == protocol::Answer::dismissed ? Answer::dismissed : Answer::none;
}

service::Person person_behind(const protocol::Elicitation& way) {
  service::Person person{.answers_by_retry = way.by_retry, .state = way.state, .answer = translated(way.answer)};
  if (way.ask) {
    person.ask = [&way](const std::string& question, auto deadline) { return translated(way.ask(question, deadline)); };
  }
  return person;
}

}  // namespace

bool McpFeatures::may_use(const char* scope) const {
  return !identity_.scopes || base::contains(*identity_.scopes, scope);
}

protocol::ServerInfo McpFeatures::info() const { return {"mcp-readonly-sql", PROGRAM_VERSION}; }

std::string McpFeatures::instructions() const {
  return service::instructions_for(live_.current()->catalog(), live_.mode().allow_actions);
}

std::vector<protocol::Tool> McpFeatures::tools() const {
  const auto service = live_.current();
  std::vector<protocol::Tool> tools;
  for (const service::Tool& tool : service->tools()) {
    if (!may_use(tool.scope())) continue;
    tools.push_back({tool.name, tool.description, service::input_schema(tool),
                     service::output_schema(tool, service->catalog()), tool.kind != service::Tool::Kind::action});
  }
  return tools;
}

std::optional<protocol::Outcome> McpFeatures::call_tool(const std::string& name, const nlohmann::json& arguments,
                                                        const protocol::Call& call) {
  return call_on(*live_.current(), name, arguments, call);
}

service::Caller McpFeatures::caller_of(const protocol::Call& call, const service::Service& service) const {
  service::Caller caller = identity_.as_caller(service.catalog());
  if (!call.client.empty()) caller.client = call.client;
  caller.stop = call.stop;
  caller.received = call.received;
  caller.queue_is_full = call.queue_is_full;
  caller.person = person_behind(call.elicitation);
  return caller;
}

std::optional<protocol::Outcome> McpFeatures::call_on(service::Service& service, const std::string& name,
                                                      const nlohmann::json& arguments, const protocol::Call& call) {
  service::Reply reply = service.call(name, arguments, caller_of(call, service));
  // Checked afterwards, so that the attempt is audited.
  if (service.find_tool(name) == nullptr) return std::nullopt;
  if (!reply.missing_scope.empty()) missing_scope_ = reply.missing_scope;
  return protocol::Outcome{std::move(reply.json), reply.error.has_value(), std::move(reply.question),
                           std::move(reply.state)};
}

std::optional<protocol::ResourcePage> McpFeatures::resources(std::string_view cursor) const {
  const auto service = live_.current();
  const policy::Catalog& catalog = service->catalog();
  const std::optional<std::size_t> start = service::read_cursor(cursor, catalog);
  if (!start) return std::nullopt;
  protocol::ResourcePage page;
  if (!catalog.free_form_sql || !may_use(service::scope::list_views)) return page;
  const std::size_t end = std::min(*start + service::views_per_page, catalog.views.size());
  for (std::size_t i = *start; i < end; ++i) {
    page.resources.push_back({uri_of(catalog.views[i]), catalog.views[i].name, catalog.views[i].description});
  }
  if (end < catalog.views.size()) page.next_cursor = std::to_string(end);
  return page;
}

std::optional<protocol::Outcome> McpFeatures::read_resource(const std::string& uri, const protocol::Call& call) {
  const auto service = live_.current();
  for (const policy::View& view : service->catalog().views) {
    if (uri_of(view) == uri) return call_on(*service, "describe_view", {{"name", view.name}}, call);
  }
  service->refuse_unmade("resources/read", {{"uri", uri}}, base::Code::relation_not_allowed, caller_of(call, *service));
  return std::nullopt;
}

void McpFeatures::note_malformed(std::string_view name, const nlohmann::json& arguments, const protocol::Call& call) {
  const auto service = live_.current();
  service->refuse_unmade(name, arguments, base::Code::invalid_argument, caller_of(call, *service));
}

}  // namespace api
