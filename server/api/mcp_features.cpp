#include "server/api/mcp_features.h"

#include <fmt/core.h>

#include <cctype>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "server/service/instructions.h"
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

// The first database's views keep their addresses when others are added.
std::string uri_of(const service::ViewList::Entry& entry, const service::Service& service) {
  const bool is_first = &entry.catalog == &service.databases().front().catalog();
  return fmt::format("catalog://{}views/{}/{}", is_first ? "" : entry.catalog.name + '/',
                     percent_encode(entry.view.id.schema), percent_encode(entry.view.id.name));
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
    person.ask = [&way](const std::string& prompt, auto deadline) { return translated(way.ask(prompt, deadline)); };
  }
  return person;
}

}  // namespace

protocol::ServerInfo McpFeatures::info() const { return {"mcp-readonly-sql", PROGRAM_VERSION}; }

std::string McpFeatures::instructions() const {
  return service::instructions_for(live_.current()->catalogs(), live_.mode().allows_actions());
}

std::vector<protocol::Tool> McpFeatures::tools() const {
  const auto service = live_.current();
  std::vector<protocol::Tool> tools;
  for (const service::Tool& tool : service->tools()) {
    if (!identity_.has_scope(tool.scope)) continue;
    tools.push_back(
        {tool.name, tool.description, service::input_schema(tool.parameters), tool.output_schema, tool.only_reads});
  }
  return tools;
}

std::optional<protocol::Outcome> McpFeatures::call_tool(const std::string& name, const nlohmann::json& arguments,
                                                        const protocol::Call& call) {
  return call_on(*live_.current(), name, arguments, call);
}

service::Call McpFeatures::call_of(const protocol::Call& call, const service::Service& service) const {
  service::Caller caller = identity_.as_caller(service);
  if (!call.client.empty()) caller.client = call.client;
  caller.person = person_behind(call.elicitation);
  return {
      .caller = std::move(caller), .stop = call.stop, .received = call.received, .queue_is_full = call.queue_is_full};
}

std::optional<protocol::Outcome> McpFeatures::call_on(service::Service& service, const std::string& name,
                                                      const nlohmann::json& arguments, const protocol::Call& call) {
  service::Reply reply = service.call(name, arguments, call_of(call, service));
  // Checked afterwards, so that the attempt is audited.
  if (service.find_tool(name) == nullptr) return std::nullopt;
  if (const service::Prompt* prompt = reply.prompt())
    return protocol::Outcome{.prompt = prompt->text, .state = prompt->state};
  const service::Refusal* refusal = reply.refusal();
  if (refusal == nullptr) return protocol::Outcome{std::move(reply).json()};
  if (!refusal->missing_scope.empty()) missing_scope_ = refusal->missing_scope;
  return protocol::Outcome{.json = reply.json(), .is_error = true};
}

std::optional<protocol::ResourcePage> McpFeatures::resources(std::string_view cursor) const {
  const auto service = live_.current();
  const service::ViewList views(service::open_catalogs(service->databases()));
  const std::optional<std::size_t> start = views.read_cursor(cursor);
  if (!start) return std::nullopt;
  protocol::ResourcePage page;
  if (!identity_.has_scope(service::scope::list_views)) return page;
  const std::size_t end = std::min(*start + service::views_per_page, views.size());
  for (std::size_t i = *start; i < end; ++i) {
    page.resources.push_back({uri_of(views[i], *service), views[i].view.name, views[i].view.description});
  }
  if (end < views.size()) page.next_cursor = std::to_string(end);
  return page;
}

std::optional<protocol::Outcome> McpFeatures::read_resource(const std::string& uri, const protocol::Call& call) {
  const auto service = live_.current();
  const service::ViewList views(service::open_catalogs(service->databases()));
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (uri_of(views[i], *service) != uri) continue;
    nlohmann::json arguments{{"name", views[i].view.name}};
    if (service->databases().size() > 1) arguments[service::database_argument] = views[i].catalog.name;
    return call_on(*service, "describe_view", arguments, call);
  }
  service->refuse_unmade("resources/read", {{"uri", uri}}, base::Code::relation_not_allowed, call_of(call, *service));
  return std::nullopt;
}

void McpFeatures::note_malformed(std::string_view name, const nlohmann::json& arguments, const protocol::Call& call) {
  const auto service = live_.current();
  service->refuse_unmade(name, arguments, base::Code::invalid_argument, call_of(call, *service));
}

}  // namespace api
