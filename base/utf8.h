#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace base {

// Throughout, a stray byte is one that is part of no well-formed character.

bool is_utf8(std::string_view text);

// What comes before the first stray byte.
std::string_view well_formed_start(std::string_view text);

// The length in bytes of the character that starts `text`, which is not empty; 0 for a stray byte.
std::size_t character_length(std::string_view text);

struct Character {
  std::string_view bytes;
  char32_t code;
};

// Takes one off the front of `text`, which is not empty. A stray byte gives U+FFFD.
Character take_character(std::string_view& text);

// Whether it has a lower case, whatever the locale.
bool is_capital(char32_t code);

// With U+FFFD for each. Other parsers' messages quote their input by the byte.
std::string replace_stray_bytes(std::string_view text);

// A stray byte counts as one.
std::size_t count_characters(std::string_view text);
std::string_view first_characters(std::string_view text, std::size_t count);

// The start of well-formed `text`, whole characters only: enough of a client's words to quote or to record.
std::string_view excerpt(std::string_view text);

}  // namespace base
