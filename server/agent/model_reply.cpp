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
  return {text_at(call, "id"), text_at(function, "name"), std::move(arguments)};
}

}  // namespace

ModelReply read_completion(const std::string& body) {
  const json completion = parse_bounded(body);
  const json& choices = member(completion, "choices");
  if (!choices.is_array() || choices.empty() || !member(choices[0], "message").is_object()) {
    throw base::Error(base::Code::model_unavailable, "The model's gateway sent something other than a completion.",
                      "model.url must be an OpenAI-compatible chat endpoint, such as …/v1/chat/completions.");
  }
  const json& message = choices[0]["message"];
  ModelReply reply{.text = without_reasoning(content_of(message)),
                   .is_cut_off = text_at(choices[0], "finish_reason") == "length"};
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
