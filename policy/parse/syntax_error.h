#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace policy {

// The parser's complaint, with advice when the SQL is of another dialect or newer than the parser.
base::Error syntax_error(std::string_view sql, const std::string& problem, std::size_t position);

// For a call such as json_array(1), which only a later parser knows as syntax; else empty.
std::string newer_syntax_hint(std::string_view function);

base::Error nested_too_deeply();
base::Error not_a_select(std::string message, std::size_t position = 0);

}  // namespace policy
