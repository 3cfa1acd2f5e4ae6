#include "base/number.h"

#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <tuple>

namespace base {
namespace {

bool has_only_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<int> read_exponent(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  std::int16_t size = 0;
  if (!has_only_digits(text) || std::from_chars(text.data(), text.data() + text.size(), size).ec != std::errc()) {
    return std::nullopt;
  }
  return is_negative ? -size : size;
}

}  // namespace

// The program never sets a locale, so the point is always a point.
std::optional<double> parse_double(std::string_view text) {
  if (text.empty() || text[0] <= ' ' || text[0] == '+' || text.find_first_of("xX") != std::string_view::npos) {
    return std::nullopt;
  }
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const double number = std::strtod(terminated.c_str(), &end);
  const bool is_out_of_range = errno == ERANGE && (number == 0 || std::isinf(number));
  if (is_out_of_range || end != terminated.c_str() + terminated.size()) return std::nullopt;
  return number;
}

std::optional<Decimal> Decimal::parse(std::string_view text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  const std::size_t mark = text.find_first_of("eE");
  const std::optional<int> exponent = mark == std::string_view::npos ? 0 : read_exponent(text.substr(mark + 1));
  std::string digits(text.substr(0, mark));
  const std::size_t point = std::min(digits.find('.'), digits.size());
  digits.erase(point, 1);
  if (!exponent || !has_only_digits(digits)) return std::nullopt;

  Decimal number;
  const std::size_t first = digits.find_first_not_of('0');
  if (first == std::string::npos) return number;
  number.sign_ = is_negative ? -1 : 1;
  number.exponent_ = *exponent + static_cast<std::ptrdiff_t>(point) - static_cast<std::ptrdiff_t>(first);
  number.digits_ = digits.substr(first, digits.find_last_not_of('0') + 1 - first);
  return number;
}

std::strong_ordering Decimal::operator<=>(const Decimal& other) const {
  if (sign_ != other.sign_) return sign_ <=> other.sign_;
  const auto size = [](const Decimal& number) { return std::tie(number.exponent_, number.digits_); };
  return sign_ < 0 ? size(other) <=> size(*this) : size(*this) <=> size(other);
}

}  // namespace base
