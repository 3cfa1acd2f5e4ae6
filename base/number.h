#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace base {

// As std::from_chars, which libc++ lacks for doubles, on the whole text. Nothing for a number that is out of range.
std::optional<double> parse_double(std::string_view text);

// A number in decimal notation, which is compared exactly however many digits it has.
class Decimal {
 public:
  // Such as -12, 0.5, .5 or 1e-3.
  static std::optional<Decimal> parse(std::string_view text);

  bool operator==(const Decimal&) const = default;
  std::strong_ordering operator<=>(const Decimal& other) const;

 private:
  // The number is sign_ * 0.digits_ * 10^exponent_, with no zero at either end of the digits.
  int sign_ = 0;
  std::ptrdiff_t exponent_ = 0;
  std::string digits_;
};

}  // namespace base
