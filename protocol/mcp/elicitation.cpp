#include "protocol/mcp/elicitation.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/json_reader.h"
#include "protocol/rpc/json_rpc.h"

namespace protocol {
namespace {

using base::JsonWriter;
using base::member;
using base::text_of;

using nlohmann::json;

constexpr std::string_view method = "elicitation/create";
constexpr std::string_view input_key = "approval";

JsonWriter& write_params(const std::string& prompt, JsonWriter& out) {
  return out.key("message")
      .string(prompt)
      .key("requestedSchema")
      .splice(R"({"type":"object","properties":{"approve":{"type":"boolean","title":"Approve","default":false}},)"
              R"("required":["approve"]})");
}

// Accepting the form is not enough, since some clients accept with its defaults.
Answer answer_in(const json& result) {
  const std::string& action = text_of(member(result, "action"));
  if (action == "accept") return member(member(result, "content"), "approve") == true ? Answer::yes : Answer::no;
  if (action == "decline") return Answer::no;
  return action == "cancel" ? Answer::dismissed : Answer::none;
}

}  // namespace

bool can_elicit(const json& capabilities) {
  const json& modes = member(capabilities, "elicitation");
  return modes.is_object() && (modes.contains("form") || !modes.contains("url"));
}

Elicitation elicitation_by_retry(const json& params) {
  return {.by_retry = true,
          .state = text_of(member(params, "requestState")),
          .answer = answer_in(member(member(params, "inputResponses"), input_key))};
}

void write_input_request(const std::string& prompt, const std::string& state, JsonWriter& out) {
  out.key("requestState").string(state).key("inputRequests").begin_object().key(input_key).begin_object();
  write_params(prompt, out.key("method").string(method).key("params").begin_object());
  out.end_object().end_object().end_object();
}

Answer Elicitations::ask(const std::string& prompt, const Send& send, std::chrono::steady_clock::time_point deadline,
                         const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (closed_ || stop.stop_requested()) return Answer::none;
  const std::string id = fmt::format(R"("question-{}")", ++asked_);
  const std::optional<Answer>& response = open_[id];
  lock.unlock();
  JsonWriter request = begin_request(id, method);
  send(end_notification(write_params(prompt, request)));

  lock.lock();
  answered_.wait_until(lock, stop, deadline, [&] { return response || closed_; });
  const std::optional<Answer> answer = open_.extract(id).mapped();
  lock.unlock();
  if (!answer) send(cancellation_of(id));
  return answer.value_or(Answer::none);
}

void Elicitations::take_response(const std::string& id, const json& response) {
  const std::lock_guard lock(mutex_);
  const auto found = open_.find(id);
  if (found == open_.end() || found->second) return;
  found->second = answer_in(member(response, "result"));
  answered_.notify_all();
}

void Elicitations::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  answered_.notify_all();
}

}  // namespace protocol
