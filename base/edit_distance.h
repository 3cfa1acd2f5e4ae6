#pragma once

#include <cstddef>
#include <string_view>

namespace base {

// Edits of single bytes between two words, where a swap of neighbours is one edit.
std::size_t edit_distance(std::string_view a, std::string_view b);

}  // namespace base
