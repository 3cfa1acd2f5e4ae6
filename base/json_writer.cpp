#include "base/json_writer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "base/utf8.h"

namespace base {
namespace {

enum class Source { text, json };

using Word = std::uint64_t;

constexpr Word in_each_byte(unsigned char byte) { return Word{0x0101010101010101} * byte; }

// How many of the word's first bytes can be copied as they are. Each subtraction sets the high bit of a byte that it
// is looking for; its borrow can only spoil the bytes after that one.
template <Source source>
std::size_t plain_bytes(Word word) {
  static_assert(std::endian::native == std::endian::little);
  Word special = word | (word - in_each_byte(' '));
  if constexpr (source == Source::text) {
    special |= (word ^ in_each_byte('"')) - in_each_byte(1);
    special |= (word ^ in_each_byte('\\')) - in_each_byte(1);
  }
  return static_cast<std::size_t>(std::countr_zero(special & in_each_byte(0x80))) / 8;
}

char* put(char* out, std::string_view text) { return std::copy(text.begin(), text.end(), out); }

template <Source source>
char* put_ascii(char* out, char byte) {
  if constexpr (source == Source::json) {
    *out++ = std::max(byte, ' ');  // In JSON a control character can only be white space.
  } else if (byte >= ' ') {
    if (byte == '"' || byte == '\\') *out++ = '\\';
    *out++ = byte;
  } else if (byte >= '\b' && byte <= '\r' && byte != '\v') {
    *out++ = '\\';
    *out++ = "btnvfr"[byte - '\b'];
  } else {
    out = put(out, byte < 0x10 ? "\\u000" : "\\u001");
    *out++ = "0123456789abcdef"[byte & 0xF];
  }
  return out;
}

std::string_view safe_form(std::string_view character) {
  if (character.empty()) return "\uFFFD";
  if (character == "\u2028") return "\\u2028";
  if (character == "\u2029") return "\\u2029";
  return character;
}

constexpr std::size_t longest_run = 256;

// The characters beyond ASCII that start `text` and need no change. U+2028 and U+2029 start with the byte E2.
std::string_view plain_run(std::string_view text) {
  text = text.substr(0, longest_run);
  const auto end = std::ranges::find_if(text, [](unsigned char byte) { return byte < 0x80 || byte == 0xE2; });
  return well_formed_start({text.begin(), end});
}

// A result has a quote every few bytes, so this gathers its output in a buffer that needs no check for each piece.
template <Source source>
void append(std::string& target, std::string_view rest) {
  constexpr std::size_t longest_step = sizeof(Word) + longest_run;
  std::array<char, 4096> buffer;
  while (!rest.empty()) {
    char* out = buffer.data();
    while (!rest.empty() && out < buffer.data() + buffer.size() - longest_step) {
      if (rest.size() >= sizeof(Word)) {
        Word word = 0;
        std::memcpy(&word, rest.data(), sizeof word);
        std::memcpy(out, &word, sizeof word);
        const std::size_t plain = plain_bytes<source>(word);
        out += plain;
        rest.remove_prefix(plain);
        if (plain == sizeof word) continue;
      }
      if (static_cast<unsigned char>(rest.front()) < 0x80) {
        out = put_ascii<source>(out, rest.front());
        rest.remove_prefix(1);
      } else if (const std::string_view run = plain_run(rest); !run.empty()) {
        out = put(out, run);
        rest.remove_prefix(run.size());
      } else {
        const std::size_t length = character_length(rest);
        out = put(out, safe_form(rest.substr(0, length)));
        rest.remove_prefix(std::max<std::size_t>(length, 1));
      }
    }
    target.append(buffer.data(), out);
  }
}

}  // namespace

void append_json_string(std::string& json, std::string_view text) {
  json += '"';
  append<Source::text>(json, text);
  json += '"';
}

JsonWriter& JsonWriter::key(std::string_view name) {
  string(name);
  text_ += ':';
  return *this;
}

JsonWriter& JsonWriter::string(std::string_view text) {
  separate();
  append_json_string(text_, text);
  return *this;
}

JsonWriter& JsonWriter::splice(std::string_view json) {
  separate();
  append<Source::json>(text_, json);
  return *this;
}

JsonWriter& JsonWriter::begin(char bracket) {
  separate();
  text_ += bracket;
  return *this;
}

JsonWriter& JsonWriter::end(char bracket) {
  text_ += bracket;
  return *this;
}

void JsonWriter::separate() {
  if (!text_.empty() && text_.back() != '{' && text_.back() != '[' && text_.back() != ':') text_ += ',';
}

}  // namespace base
