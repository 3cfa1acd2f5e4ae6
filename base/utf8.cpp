#include "base/utf8.h"

#include <utf8cpp/utf8.h>
#include <utf8proc.h>
#include <algorithm>

namespace base {
namespace {

constexpr std::size_t longest_excerpt = 200;

void skip_character(std::string_view& text) { text.remove_prefix(std::max<std::size_t>(character_length(text), 1)); }

}  // namespace

bool is_utf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

[[gnu::flatten]] std::string_view well_formed_start(std::string_view text) {
  return {text.begin(), utf8::find_invalid(text.begin(), text.end())};
}

std::size_t character_length(std::string_view text) {
  // utfcpp's other ways to read one character either throw or trust their input.
  auto next = text.begin();
  if (utf8::internal::validate_next(next, text.end()) != utf8::internal::UTF8_OK) return 0;
  return static_cast<std::size_t>(next - text.begin());
}

Character take_character(std::string_view& text) {
  const std::string_view bytes = text.substr(0, character_length(text));
  if (bytes.empty()) {
    text.remove_prefix(1);
    return {"\uFFFD", U'\uFFFD'};
  }
  text.remove_prefix(bytes.size());
  return {bytes, utf8::unchecked::peek_next(bytes.begin())};
}

bool is_capital(char32_t code) { return static_cast<char32_t>(utf8proc_tolower(static_cast<int>(code))) != code; }

std::string replace_stray_bytes(std::string_view text) {
  std::string replaced;
  while (!text.empty()) replaced += take_character(text).bytes;
  return replaced;
}

std::size_t count_characters(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) skip_character(text);
  return count;
}

std::string_view first_characters(std::string_view text, std::size_t count) {
  if (text.size() <= count) return text;
  std::string_view rest = text;
  for (; count > 0 && !rest.empty(); --count) skip_character(rest);
  return text.substr(0, text.size() - rest.size());
}

std::string_view excerpt(std::string_view text) {
  if (text.size() <= longest_excerpt) return text;
  return well_formed_start(text.substr(0, longest_excerpt));
}

}  // namespace base
