#pragma once

#include <string>
#include <string_view>

namespace database {

// Whether this integer is within ±(2^53 − 1), where a double holds every one.
bool is_safe_integer(std::string_view digits);

// Appends a json or jsonb value in compact form, with each number that a double would change as a string.
// Returns false, having appended nothing, for a value on which clients' parsers would fail: one with half a surrogate
// pair, or nested very deeply.
bool append_json_value(std::string& json, std::string_view text);

}  // namespace database
