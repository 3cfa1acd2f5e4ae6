// PostgreSQL has checked the syntax. A JSON library would refuse or round the very numbers that must be kept.

#include "server/database/execute/json_value.h"

#include <array>
#include <charconv>

#include "base/number.h"

namespace database {
namespace {

constexpr int max_depth = 100;

// The digits of a decimal without its sign, point, exponent, or zeros at either end.
std::string significant_digits(std::string_view number) {
  std::string digits;
  for (const char c : number.substr(0, number.find_first_of("eE"))) {
    if (c >= '0' && c <= '9' && (c != '0' || !digits.empty())) digits += c;
  }
  return digits.erase(digits.find_last_not_of('0') + 1);
}

bool survives_as_double(std::string_view number) {
  if (number.find_first_of(".eE") == std::string_view::npos) return is_safe_integer(number);
  const std::optional<double> value = base::parse_double(number);
  if (!value) return false;
  std::array<char, 32> shortest{};
  const char* end = std::to_chars(shortest.begin(), shortest.end(), *value, std::chars_format::scientific).ptr;
  return significant_digits({shortest.data(), end}) == significant_digits(number);
}

// The length of the string that `text` starts with; 0 if it holds half a surrogate pair.
std::size_t string_length(std::string_view text) {
  bool expects_low_half = false;
  for (std::size_t at = 1; at < text.size(); ++at) {
    unsigned unit = 0;
    const bool is_end = text[at] == '"';
    if (text[at] == '\\' && ++at + 4 < text.size() && text[at] == 'u') {
      std::from_chars(&text[at + 1], &text[at + 5], unit, 16);
      at += 4;
    }
    if (expects_low_half != (unit >= 0xDC00 && unit <= 0xDFFF)) return 0;
    if (is_end) return at + 1;
    expects_low_half = unit >= 0xD800 && unit <= 0xDBFF;
  }
  return 0;
}

}  // namespace

bool is_safe_integer(std::string_view digits) {
  constexpr std::string_view largest = "9007199254740991";
  if (digits.starts_with('-')) digits.remove_prefix(1);
  return digits.size() < largest.size() || (digits.size() == largest.size() && digits <= largest);
}

bool append_json_value(std::string& json, std::string_view text) {
  const std::size_t start = json.size();
  int depth = 0;
  while (!text.empty()) {
    const char first = text[0];
    std::string_view token = text.substr(0, 1);
    if (first == '"') token = text.substr(0, string_length(text));
    if (first == '[' || first == '{') ++depth;
    if (first == ']' || first == '}') --depth;
    if (token.empty() || depth > max_depth) {
      json.resize(start);
      return false;
    }
    if (first == '-' || (first >= '0' && first <= '9')) {
      token = text.substr(0, text.find_first_not_of("0123456789+-.eE"));
      const char* quote = survives_as_double(token) ? "" : "\"";
      json.append(quote).append(token).append(quote);
    } else if (first > ' ') {
      json += token;
    }
    text.remove_prefix(token.size());
  }
  return true;
}

}  // namespace database
