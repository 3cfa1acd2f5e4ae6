#include "server/agent/model_reply.h"

#include "base/error.h"
#include "base/json_reader.h"
#include "base/text.h"

namespace agent {
namespace {

using base::member;
using base::text_at;
using nlohmann::json;

std::string content_of(const json& message) {
  const json& content = member(message, "content");
  if (!content.is_array()) return text_at(message, "content");
  std::string text;
  for (const json& part : content) text += text_at(part, "text");
  return text;
}

// A server without a reasoning parser leaves <think>…</think> in the content, and some templates write the opening
// tag themselves.
std::string without_reasoning(std::string_view text) {
  constexpr std::string_view closing = "</think>";
  if (const std::size_t end = text.rfind(closing); end != std::string::npos) text.remove_prefix(end + closing.size());
  return base::trimmed(text.substr(0, text.find("<think>")));
}

// llama.cpp has sent calls without an id, without the "function" wrapper, and with an object for the arguments.
ToolCall read_call(const json& call) {
  const json& function = call.contains("function") ? call["function"] : call;
  json arguments = member(function, "arguments");
  const std::string encoded = base::trimmed(text_at(function, "arguments"));
  if (!encoded.empty()) {
    arguments = parse_bounded(encoded);
  } else if (arguments.is_null() || arguments.is_string()) {
    arguments = json::object();
  }
  return {text_at(function, "name"), std::move(arguments)};
}

// Null if there is none.
const json& first_choice(const json& completion) {
  static const json none;
  const json& choices = member(completion, "choices");
  return choices.is_array() && !choices.empty() ? choices[0] : none;
}

// Some gateways never give a reason. One that is null or unknown is not taken for a normal finish.
ModelReply::Finish finish_of(const json& choice) {
  const std::string reason = base::ascii_lower(text_at(choice, "finish_reason"));
  // Gemini appends the cause, as in "content_filter: PROHIBITED_CONTENT".
  if (reason.starts_with("content_filter") || reason == "refusal" ||
      !text_at(member(choice, "message"), "refusal").empty()) {
    return ModelReply::Finish::refused;
  }
  const bool is_normal =
      !choice.contains("finish_reason") || base::is_any_of(reason, {"stop", "tool_calls", "function_call", "end_turn",
                                                                    "tool_use", "stop_sequence", "eos", "eos_token"});
  return is_normal ? ModelReply::Finish::normal : ModelReply::Finish::cut_off;
}

}  // namespace

int status_within(const json& completion) {
  constexpr int bad_gateway = 502;
  const json& choice = first_choice(completion);
  for (const json* holder : {&completion, &choice}) {
    const json& error = member(*holder, "error");
    if (!error.is_object() && base::text_of(error).empty()) continue;
    const json& code = member(error, "code");
    return code.is_number_integer() && code >= 400 && code <= 599 ? code.get<int>() : bad_gateway;
  }
  const std::string reason = text_at(choice, "finish_reason");
  return base::is_any_of(reason, {"error", "insufficient_system_resource"}) ? bad_gateway : 200;
}

ModelReply read_completion(const json& completion) {
  const json& choice = first_choice(completion);
  const json& message = member(choice, "message");
  ModelReply reply{.finish = finish_of(choice), .text = without_reasoning(content_of(message)), .message = message};
  if (!message.is_object() && reply.finish != ModelReply::Finish::refused) {
    throw base::Error(base::Code::model_unavailable, "The model's gateway sent something other than a completion.",
                      "model.url must be an OpenAI-compatible chat endpoint, such as …/v1/chat/completions.");
  }
  if (const json& calls = member(message, "tool_calls"); calls.is_array()) {
    for (const json& call : calls) reply.calls.push_back(read_call(call));
  }
  return reply;
}

json parse_bounded(std::string_view text) {
  constexpr std::string_view byte_order_mark = "\uFEFF";
  std::string scratch(text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
  json value;
  try {
    base::read_json(scratch, value, {.depth = 32, .values = 10'000});
  } catch (const base::JsonError&) {
    return json::value_t::discarded;
  }
  return value;
}

}  // namespace agent
