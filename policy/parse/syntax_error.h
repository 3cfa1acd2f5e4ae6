#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace policy {

// The parser's complaint, with advice when the SQL is of another dialect.
base::Error syntax_error(std::string_view sql, const std::string& problem, std::size_t position);

base::Error nested_too_deeply();
base::Error not_a_select(std::string message, std::size_t position = 0);

}  // namespace policy
