#pragma once

#include <cstddef>
#include <string_view>

namespace base {

// The length in bytes of the character that starts `text`, which is not empty; 0 if it is malformed.
std::size_t character_length(std::string_view text);

bool is_utf8(std::string_view text);

// The start of well-formed `text`, whole characters only: enough of a client's words to quote or to record.
std::string_view excerpt(std::string_view text);

}  // namespace base
