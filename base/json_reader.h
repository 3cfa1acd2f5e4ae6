#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace base {

struct JsonLimits {
  std::size_t depth = 64;
  std::size_t values = 20'000;
};

// Its message may be shown to whoever sent the text.
struct JsonError : std::runtime_error {
  enum class Cause { malformed, too_large };

  JsonError(Cause cause, const std::string& message) : std::runtime_error(message), cause(cause) {}

  Cause cause;
};

// Parses another program's JSON in bounded memory, and overwrites `text` as it goes. Every string in `root` is
// well-formed UTF-8. Returns roughly the bytes that `root` occupies. Throws JsonError.
std::size_t read_json(std::string& text, nlohmann::json& root, const JsonLimits& limits = {});

// The items of a JSON array of strings that this program or its database wrote.
std::vector<std::string> texts_in(std::string_view array);

// Null when it is absent or `object` is no object.
const nlohmann::json& member(const nlohmann::json& object, std::string_view key);

// Empty unless `value` is a string.
const std::string& text_of(const nlohmann::json& value);

// Empty unless `object` has a string under `key`.
inline std::string text_at(const nlohmann::json& object, std::string_view key) { return text_of(member(object, key)); }

}  // namespace base
