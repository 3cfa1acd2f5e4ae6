// The input's bytes choose a value. It is written as PostgreSQL would write it, and must decode to that very value.

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "server/database/execute/values.h"
#include "tests/fuzz/target.h"

namespace fuzz {
namespace {

using database::Encoding;
using nlohmann::json;
using Scalar = Encoding::Scalar;

struct Value {
  std::string text;
  json expected;
};

class ValueMaker {
 public:
  explicit ValueMaker(std::string_view bytes) : bytes_(bytes) {}

  Encoding encoding() { return {static_cast<Scalar>(below(6)), static_cast<int>(below(3)), below(4) == 0 ? ';' : ','}; }

  Value value(Encoding encoding) {
    if (encoding.array_levels == 0) return scalar(encoding.scalar);
    --encoding.array_levels;
    Value result = array(encoding, 1 + below(3));
    if (below(8) == 0) result.text.insert(0, "[-1:2]=");
    return result;
  }

 private:
  std::uint64_t take(std::size_t count) {
    std::uint64_t number = 0;
    for (; count > 0 && !bytes_.empty(); --count, bytes_.remove_prefix(1)) {
      number = number << 8U | static_cast<unsigned char>(bytes_[0]);
    }
    return number;
  }
  unsigned below(unsigned count) { return static_cast<unsigned>(take(count > 256 ? 3 : 1) % count); }

  Value array(Encoding element, unsigned dimensions) {
    Value result{"{", json::array()};
    for (unsigned count = below(4); count > 0; --count) {
      if (!result.expected.empty()) result.text += element.delimiter;
      const Value item = dimensions > 1  ? array(element, dimensions - 1)
                         : below(8) == 0 ? Value{"NULL", nullptr}
                                         : as_element(value(element), element.delimiter);
      result.text += item.text;
      result.expected.push_back(item.expected);
    }
    result.text += '}';
    return result;
  }

  // By the rules of array_out.
  static Value as_element(Value item, char delimiter) {
    const std::string special = std::string("\"\\{} \t\n\r\v\f") + delimiter;
    const bool is_plain = item.text.find_first_of(special) == std::string::npos;
    if (is_plain && !item.text.empty() && base::ascii_lower(item.text) != "null") return item;
    std::string quoted = "\"";
    for (const char c : item.text) quoted.append(c == '"' || c == '\\' ? 1 : 0, '\\').push_back(c);
    return {quoted + '"', item.expected};
  }

  Value scalar(Scalar kind) {
    if (kind == Scalar::boolean) return below(2) == 0 ? Value{"t", true} : Value{"f", false};
    if (kind == Scalar::integer) return integer();
    if (kind == Scalar::floating) return floating();
    if (kind == Scalar::moment) return moment();
    if (kind == Scalar::json) return document(4);
    const std::string words = text();
    return {words, words};
  }

  std::string text() {
    const std::size_t length = below(24);
    std::string words(bytes_.substr(0, length));
    bytes_.remove_prefix(words.size());
    std::erase(words, '\0');
    return base::is_utf8(words) ? words : "é";
  }

  Value integer() {
    constexpr std::int64_t largest_safe = (std::int64_t{1} << 53) - 1;
    const auto number = static_cast<std::int64_t>(take(8));
    const std::string digits = std::to_string(number);
    return {digits, number >= -largest_safe && number <= largest_safe ? json(number) : json(digits)};
  }

  Value floating() {
    const auto number = std::bit_cast<double>(take(8));
    if (std::isfinite(number)) return {fmt::format("{}", number), number};
    const char* word = std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
    return {word, word};
  }

  Value moment() {
    if (below(16) == 15) return below(2) == 0 ? Value{"infinity", "infinity"} : Value{"-infinity", "-infinity"};
    const int year = static_cast<int>(below(299'000)) - 4712;  // As ISO 8601 counts, where 0 is 1 BC.
    const std::string day = fmt::format("-{:02}-{:02}", 1 + below(12), 1 + below(28));
    std::string text = fmt::format("{:04}{}", year > 0 ? year : 1 - year, day);
    std::string iso = fmt::format("{}{:04}{}", year < 0 ? "-" : year > 9999 ? "+" : "", std::abs(year), day);
    if (const unsigned form = below(5); form > 0) {
      const std::string time = fmt::format("{:02}:05:00{}", below(24), below(2) == 0 ? "" : ".25");
      const std::string hours = form == 1 ? "" : fmt::format("{}{:02}", below(2) == 0 ? '+' : '-', below(15));
      const std::string rest = form == 3 ? ":30" : form == 4 ? ":14:44" : "";
      text += ' ' + time + hours + rest;
      iso += 'T' + time + hours + (form == 2 ? ":00" : rest);
    }
    return {year > 0 ? text : text + " BC", iso};
  }

  // A double keeps any 15 digits within its range, and never 18.
  Value decimal() {
    const bool is_long = below(2) == 0;
    std::string digits = fmt::format("{}{}.", below(2) == 0 ? "" : "-", 1 + below(9));
    for (unsigned count = (is_long ? 16 : 0) + below(14); count > 0; --count) digits += std::to_string(below(10));
    const bool is_out_of_range = below(8) == 7;
    digits += fmt::format("{}{}e{}{}", 1 + below(9), std::string(below(30), '0'), below(2) == 0 ? '+' : '-',
                          below(300) + (is_out_of_range ? 330 : 0));
    return {digits, is_long || is_out_of_range ? json(digits) : json(std::stod(digits))};
  }

  Value document(int depth) {
    const unsigned kind = below(depth > 0 ? 6 : 4);
    if (kind == 0) return below(2) == 0 ? Value{"null", nullptr} : Value{"true", true};
    if (kind == 1) return integer();
    if (kind == 2) return decimal();
    if (kind == 3) {
      const json words = text();
      return {words.dump(-1, ' ', below(2) == 0), words};
    }
    const bool is_list = kind == 4;
    Value result{is_list ? "[" : "{\n", is_list ? json::array() : json::object()};
    for (unsigned count = below(4); count > 0; --count) {
      if (!result.expected.empty()) result.text += " ,\t";
      const std::string key = is_list ? "" : text();
      const Value item = document(depth - 1);
      result.text += (is_list ? "" : json(key).dump() + ": ") + item.text;
      (is_list ? result.expected.emplace_back() : result.expected[key]) = item.expected;
    }
    result.text += is_list ? ']' : '}';
    return result;
  }

  std::string_view bytes_;
};

std::string decoded(std::string_view text, Encoding encoding) {
  // With no terminator behind it, reading past its end is seen.
  const std::vector<char> exact(text.begin(), text.end());
  std::string result;
  database::append_value(result, {exact.data(), exact.size()}, encoding);
  return result;
}

}  // namespace

void check(const std::string& input) {
  ValueMaker maker(input);
  const Encoding encoding = maker.encoding();
  const Value value = maker.value(encoding);
  const std::string result = decoded(value.text, encoding);
  require(json::parse(result, nullptr, false) == value.expected, "a value decodes to itself",
          value.text + " gave " + result);

  // Of bytes that PostgreSQL would never send we promise only to end, in bounds, with output in proportion.
  require(decoded(input, encoding).size() <= 8 * input.size() + 8, "the output is in proportion to the input");
}

}  // namespace fuzz
