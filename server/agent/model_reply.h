#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace agent {

struct ToolCall {
  std::string id;  // May be empty.
  std::string name;
  nlohmann::json arguments;  // Anything but an object, when the model wrote them badly.
};

struct ModelReply {
  std::string text;  // Without the model's reasoning.
  std::vector<ToolCall> calls;
  bool is_cut_off = false;
};

// Reads the body of a chat completion. Throws MODEL_UNAVAILABLE when it is not one.
ModelReply read_completion(const std::string& body);

// A discarded value when the text is not JSON, or is too deep or has too many values to be a model's honest work.
nlohmann::json parse_bounded(std::string_view text);

}  // namespace agent
