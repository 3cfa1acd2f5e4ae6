#pragma once

#include <string>
#include <string_view>

namespace base {

// Whether a variable's whole value is what a client's configuration has until it is filled in: ${NAME} or <a meaning>.
bool is_placeholder(std::string_view value);

// Says so of a variable, without its value.
std::string unfilled(std::string_view variable);

}  // namespace base
