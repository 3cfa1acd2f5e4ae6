#include "tests/agent/scripted_gateway.h"

#include <httplib.h>

#include <atomic>
#include <mutex>
#include <set>
#include <sstream>
#include <thread>

namespace test {
namespace {

using namespace std::chrono_literals;

bool is_in_turn(const Json& messages) {
  bool is_users_turn = true;
  for (std::size_t i = 1; i < messages.size(); ++i) {
    const Json& message = messages[i];
    if (!message.contains("tool_calls")) {
      const char* role = std::exchange(is_users_turn, !is_users_turn) ? "user" : "assistant";
      if (message["role"] != role || !message["content"].is_string()) return false;
      continue;
    }
    if (message["role"] != "assistant" || message["tool_calls"].empty()) return false;
    std::set<std::string> ids;
    for (const Json& call : message["tool_calls"]) {
      const std::string id = call["id"];
      if (!Json::accept(call["function"]["arguments"].get<std::string>()) || id.size() != 9 || !ids.insert(id).second ||
          messages.at(++i).at("tool_call_id") != id) {
        return false;
      }
    }
  }
  return messages[0]["role"] == "system" && !is_users_turn;
}

}  // namespace

Scripted completion(const Json& message, const std::string& finish_reason) {
  const Json choice{{"index", 0}, {"message", message}, {"finish_reason", finish_reason}};
  return {Json{{"object", "chat.completion"}, {"choices", Json::array({choice})}}.dump()};
}

Scripted says(const std::string& text) {
  return completion({{"role", "assistant"}, {"content", text}, {"tool_calls", Json::array()}});
}

Scripted calls(const std::string& tool, const Json& arguments) {
  const std::string encoded = arguments.is_string() ? arguments.get<std::string>() : arguments.dump();
  const Json call{{"id", "a1b2c3d4e"}, {"type", "function"}, {"function", {{"name", tool}, {"arguments", encoded}}}};
  return completion({{"role", "assistant"}, {"content", nullptr}, {"tool_calls", Json::array({call})}}, "tool_calls");
}

Scripted selects(const std::string& sql) { return calls("run_select", {{"sql", sql}}); }

Scripted declines(const std::string& reason, const std::string& explanation) {
  return calls("decline", {{"reason", reason}, {"explanation", explanation}});
}

Scripted at_once(const std::vector<Scripted>& replies) {
  Json all = Json::array();
  for (const Scripted& reply : replies)
    all.push_back(Json::parse(reply.body)["choices"][0]["message"]["tool_calls"][0]);
  return completion({{"role", "assistant"}, {"content", nullptr}, {"tool_calls", all}}, "tool_calls");
}

struct ScriptedGateway::State {
  const Scripted& record(const httplib::Request& request) {
    const std::lock_guard lock(mutex);
    requests.push_back({Json::parse(request.body), request.target, request.get_header_value("Authorization")});
    return script.at(std::min(requests.size(), script.size()) - 1);
  }

  void answer(const httplib::Request& request, httplib::Response& response) {
    const Scripted& reply = record(request);
    response.status = is_in_turn(Json::parse(request.body)["messages"]) ? reply.status : 400;
    for (const auto& header : reply.headers) response.set_header(header.first, header.second);
    while (reply.pace == Scripted::Pace::silent && !is_closing) std::this_thread::sleep_for(10ms);
    if (reply.pace != Scripted::Pace::dripping) return response.set_content(reply.body, "application/json");
    response.set_chunked_content_provider("application/json", [this](std::size_t, httplib::DataSink& sink) {
      std::this_thread::sleep_for(10ms);
      return !is_closing && sink.write(" ", 1);
    });
  }

  std::vector<Scripted> script;
  std::mutex mutex;
  std::vector<Request> requests;
  std::atomic<bool> is_closing = false;
  httplib::Server server;
  int port = 0;
  std::jthread listener;
};

ScriptedGateway::ScriptedGateway(std::vector<Scripted> script) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.script = std::move(script);
  state.server.Post("/v1/chat", [&state](const auto& request, auto& response) { state.answer(request, response); });
  state.port = state.server.bind_to_any_port("127.0.0.1");
  state.listener = std::jthread([&state] { state.server.listen_after_bind(); });
  eventually([&] { return state.server.is_running(); });
}

ScriptedGateway::~ScriptedGateway() {
  state_->is_closing = true;
  state_->server.stop();
}

std::string ScriptedGateway::url() const {
  return "http://127.0.0.1:" + std::to_string(state_->port) + "/v1/chat?route=a+b,c";
}

std::vector<ScriptedGateway::Request> ScriptedGateway::requests() const {
  const std::lock_guard lock(state_->mutex);
  return state_->requests;
}

AgentShell::AgentShell(std::vector<Scripted> script, const std::string& model_settings, const std::string& catalog)
    : gateway(std::move(script)),
      options{{{"DATABASE_URL", db.url()}, {"TENANT_ID", "1"}, {"MCP_ACTOR", "ana"}}, db.folder()} {
  write_file(db.folder() / "catalog.yaml", catalog + "\naudit: {file: audit.jsonl}\nmodel: {url: \"" + gateway.url() +
                                               "\", name: scripted, " + model_settings + "}\n");
}

std::vector<Json> AgentShell::audit_events() const {
  std::vector<Json> events;
  std::istringstream lines(read_file(db.folder() / "audit.jsonl"));
  for (std::string line; std::getline(lines, line);) events.push_back(Json::parse(line));
  return events;
}

}  // namespace test
