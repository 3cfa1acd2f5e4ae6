#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace policy {

struct ParameterType {
  enum class Kind { text, integer, decimal, boolean, date, timestamp, timestamptz, other };

  std::string_view name;
  unsigned int id;  // PostgreSQL's.
  Kind kind;
  std::string_view form;     // How a value is written, for a model.
  std::int64_t largest = 0;  // Of an integer.

  bool is_number() const { return kind == Kind::integer || kind == Kind::decimal; }
};

// By any of its names in SQL; null for a type that a parameter cannot have.
const ParameterType* find_parameter_type(std::string_view name);
std::vector<std::string> parameter_type_names();

// An argument of a tool. Values are kept as text, so that 64-bit and decimal numbers stay exact.
struct Parameter {
  std::string name;
  const ParameterType* type = find_parameter_type("text");
  std::string description;
  bool required = true;
  std::vector<std::string> choices;
  std::string minimum;
  std::string maximum;
  std::optional<std::string> default_value;

  // The value in its plain form, or nothing if this parameter cannot have it.
  std::optional<std::string> accept(std::string_view value) const;
  // What it may be, as in "a whole number from 1 to 90".
  std::string expectation() const;
};

}  // namespace policy
