#pragma once

#include <string>
#include <string_view>

namespace base {

// With U+FFFD for each byte that is part of no character. Other parsers' messages quote their input by the byte.
std::string replace_stray_bytes(std::string_view text);

}  // namespace base
