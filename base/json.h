// For source files only: it brings in the whole JSON library.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace base {

using Json = nlohmann::ordered_json;

template <class AnyJson>
std::string compact(const AnyJson& value) {
  return value.dump(-1, ' ', false, AnyJson::error_handler_t::replace);
}

template <class Value>
void set_unless_empty(Json& object, const char* key, const Value& value) {
  if (!value.empty()) object[key] = value;
}

// Escapes the characters that JSON leaves alone but some readers take for the end of a line.
inline std::string single_line(std::string json) {
  for (const auto& [raw, escape] : {std::pair<std::string_view, const char*>{"\xC2\x85", "\\u0085"},
                                    {"\u2028", "\\u2028"},
                                    {"\u2029", "\\u2029"}}) {
    for (std::size_t at = 0; (at = json.find(raw, at)) != std::string::npos;) json.replace(at, raw.size(), escape);
  }
  return json;
}

}  // namespace base
