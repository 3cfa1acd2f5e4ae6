#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace agent {

struct ToolCall {
  std::string name;
  nlohmann::json arguments;  // Anything but an object, when the model wrote them badly.
};

struct ModelReply {
  enum class Finish { normal, cut_off, refused };

  Finish finish = Finish::normal;
  std::string text;             // Without the model's reasoning.
  std::vector<ToolCall> calls;  // One for each of the message's tool_calls.
  nlohmann::json message;       // As received.
};

// The HTTP status of an error that a gateway reports under status 200, as OpenRouter does; 200 if there is none.
int status_within(const nlohmann::json& completion);

// Throws MODEL_UNAVAILABLE when it is not a chat completion.
ModelReply read_completion(const nlohmann::json& completion);

// A discarded value when the text is not JSON, or is too deep or has too many values to be a model's honest work.
nlohmann::json parse_bounded(std::string_view text);

}  // namespace agent
