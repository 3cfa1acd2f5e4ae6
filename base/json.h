// For source files only: it brings in the whole JSON library. Its parser and printer are compiled once, in json.cpp.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace base {

using Json = nlohmann::ordered_json;

// These write a stray byte as U+FFFD.
std::string compact(const Json& value);
std::string compact(const nlohmann::json& value);
std::string indented(const Json& value);

// For JSON that this program or its database wrote; read_json bounds anyone else's. Throws nlohmann::json::exception.
template <class AnyJson = Json>
AnyJson parse_json(std::string_view text);

template <class Value>
void set_unless_empty(Json& object, const char* key, const Value& value) {
  if (!value.empty()) object[key] = value;
}

// Escapes the characters that JSON leaves alone but some readers take for the end of a line.
std::string single_line(std::string json);

}  // namespace base
