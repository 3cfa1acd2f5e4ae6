#include "server/database/execute/values.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/json_writer.h"
#include "server/database/execute/json_value.h"

namespace database {
namespace {

using Scalar = Encoding::Scalar;

// "0044-03-15 12:00:00+01 BC" becomes "-0043-03-15T12:00:00+01:00": ISO 8601 has a year 0.
void append_moment(std::string& json, std::string_view text) {
  const std::size_t year_length = text.find('-');
  if (year_length == 0 || year_length == std::string_view::npos)
    return base::append_json_string(json, text);  // Infinite.
  json += '"';
  if (text.ends_with(" BC")) {
    int year = 0;
    std::from_chars(text.data(), text.data() + year_length, year);
    json += fmt::format("{}{:04}", year > 1 ? "-" : "", year - 1);
    text = text.substr(year_length, text.size() - year_length - 3);
  } else if (year_length > 4) {
    json += '+';
  }
  const std::size_t start = json.size();
  json += text;
  if (const std::size_t space = text.find(' '); space != std::string_view::npos) {
    json[start + space] = 'T';
    if (text.size() > 3 && (text[text.size() - 3] == '+' || text[text.size() - 3] == '-')) json += ":00";
  }
  json += '"';
}

void append_scalar(std::string& json, std::string_view text, Scalar scalar) {
  switch (scalar) {
    case Scalar::boolean:
      json += text == "t" ? "true" : "false";
      return;
    case Scalar::integer:
      if (!is_safe_integer(text)) break;
      json += text;
      return;
    case Scalar::floating:
      if (text == "NaN" || text.ends_with("Infinity")) break;
      json += text == "-0" ? "-0.0" : text;  // Many parsers would read -0 as the integer 0.
      return;
    case Scalar::moment:
      return append_moment(json, text);
    case Scalar::json:
      if (append_json_value(json, text)) return;
      break;
    case Scalar::text:
      break;
  }
  base::append_json_string(json, text);
}

// Takes a quoted element off the front of `rest`.
std::string take_quoted(std::string_view& rest) {
  std::string element;
  std::size_t at = 1;
  for (; at < rest.size() && rest[at] != '"'; ++at) {
    if (rest[at] == '\\' && at + 1 < rest.size()) ++at;
    element += rest[at];
  }
  rest.remove_prefix(std::min(at + 1, rest.size()));
  return element;
}

void append_array(std::string& json, std::string_view rest, Encoding encoding) {
  const Encoding element{encoding.scalar, encoding.array_levels - 1, encoding.delimiter};
  const std::string ends{encoding.delimiter, '}'};
  rest.remove_prefix(std::min(rest.find('{'), rest.size()));  // Bounds, as in [0:1]={a,b}.
  while (!rest.empty()) {
    if (const char c = rest[0]; c == '{' || c == '}' || c == encoding.delimiter) {
      json += c == '{' ? '[' : c == '}' ? ']' : ',';
      rest.remove_prefix(1);
    } else if (c == '"') {
      append_value(json, take_quoted(rest), element);
    } else {
      const std::string_view bare = rest.substr(0, rest.find_first_of(ends));
      bare == "NULL" ? void(json += "null") : append_value(json, bare, element);
      rest.remove_prefix(bare.size());
    }
  }
}

}  // namespace

void append_value(std::string& json, std::string_view text, Encoding encoding) {
  encoding.array_levels > 0 ? append_array(json, text, encoding) : append_scalar(json, text, encoding.scalar);
}

}  // namespace database
