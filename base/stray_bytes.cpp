#include "base/stray_bytes.h"

#include "base/text.h"

namespace base {

std::string replace_stray_bytes(std::string_view text) {
  constexpr std::size_t longest_character = 4;
  std::string mended;
  while (!text.empty()) {
    std::size_t length = 1;
    while (length <= longest_character && !is_utf8(text.substr(0, length))) ++length;
    const bool is_stray = length > longest_character;
    mended += is_stray ? "\uFFFD" : text.substr(0, length);
    text.remove_prefix(is_stray ? 1 : length);
  }
  return mended;
}

}  // namespace base
