#include "server/api/chat_routes.h"

#include "base/json.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "server/agent/agent.h"
#include "server/api/http_replies.h"
#include "server/service/results.h"
#include "server/service/view_results.h"

namespace api {
namespace {

using base::Code;
using nlohmann::json;
using protocol::HttpResponse;

constexpr std::size_t max_examples = 8;

agent::Message read_message(const json& entry) {
  if (!entry.is_object() || !entry.value("content", json()).is_string() ||
      (entry.value("role", json()) != "user" && entry.value("role", json()) != "assistant")) {
    throw base::Error(Code::invalid_argument, "Each item of history needs a role, user or assistant, and a content.");
  }
  return {entry["role"] == "user", entry["content"]};
}

agent::Question read_question(const json& body) {
  const json history = body.value("history", json());
  if (!body.value("message", json()).is_string() || !(history.is_array() || history.is_null())) {
    throw base::Error(Code::invalid_argument, "The body needs a message, and may have a list as history.",
                      R"(As in {"message": "How many orders are open?"})");
  }
  agent::Question question{body["message"]};
  for (const json& entry : history) question.history.push_back(read_message(entry));
  return question;
}

HttpApi::Response chat(const Visit& visit) {
  const agent::Question question = read_question(object_in_body(visit.request));
  if (visit.request.header("accept") != "text/event-stream") {
    const agent::Answer answer = agent::ask(visit.service, question, visit.call(), [](const std::string&) {});
    return response_of(answer.outcome.reply, answer.json());
  }
  protocol::EventStream& events = *visit.request.events;
  const auto send_step = [&](const std::string& step) { events.send(base::compact(json{{"step", step}})); };
  events.send(agent::ask(visit.service, question, visit.call(), send_step).json());
  events.end();
  return std::nullopt;
}

std::vector<std::string> example_questions(const service::ViewList& views) {
  std::vector<std::string> questions;
  for (std::size_t i = 0; i < views.size(); ++i) {
    for (const policy::Example& example : views[i].view.examples) {
      if (questions.size() < max_examples) base::add_once(questions, example.question);
    }
  }
  return questions;
}

// What describe_view gives for a name; otherwise what list_views gives, with the example questions.
HttpApi::Response browse(const Visit& visit) {
  const json arguments = object_in_body(visit.request);
  const service::Catalogs catalogs = service::open_catalogs(visit.service.databases());
  if (catalogs.empty()) return HttpResponse{200, R"({"status":"ok","views":[],"examples":[]})"};
  const bool is_list = !arguments.contains("name");
  const service::Reply reply = visit.service.call(is_list ? "list_views" : "describe_view", arguments, visit.call());
  if (!is_list || reply.error()) return response_of(reply);
  base::JsonWriter listing;
  listing.begin_object(reply.json()).key("examples").begin_array();
  for (const std::string& question : example_questions(service::ViewList(catalogs))) listing.string(question);
  return response_of(reply, listing.end_array().end_object().take());
}

auto refusing_bad_bodies(HttpApi::Response (*route)(const Visit&)) {
  return [route](const Visit& visit) -> HttpApi::Response {
    try {
      return route(visit);
    } catch (const base::Error& error) {
      return response_of(visit.service.refuse(visit.request.path, {error}, visit.call()));
    }
  };
}

}  // namespace

void add_chat_routes(HttpApi& api) {
  api.add_call("/api/chat", reading_scopes(), refusing_bad_bodies(chat));
  api.add_call("/api/views", reading_scopes(), refusing_bad_bodies(browse));
}

}  // namespace api
