#include "base/number.h"

#include <cmath>
#include <vector>

#include "tests/support/catch.h"

namespace number_test {

using base::Decimal;

TEST_CASE("decimals are ordered exactly, beyond the digits of any floating-point type") {
  const std::vector<const char*> ascending{"-1e400",
                                           "-9223372036854775808",
                                           "-9223372036854775807",
                                           "-0.11",
                                           "-0.1",
                                           "0",
                                           "1e-400",
                                           "0.1",
                                           "0.10000000000000000000000000000001",
                                           "9",
                                           "10",
                                           "9007199254740992",
                                           "9007199254740993"};
  for (std::size_t i = 0; i < ascending.size(); ++i) {
    for (std::size_t j = 0; j < ascending.size(); ++j) {
      CAPTURE(ascending[i], ascending[j]);
      CHECK((Decimal::parse(ascending[i]).value() < Decimal::parse(ascending[j]).value()) == (i < j));
    }
  }
}

TEST_CASE("a decimal has many spellings") {
  for (const char* text : {"1.50", "001.5", "15e-1", ".15E+1", "150.e-2"}) {
    CAPTURE(text);
    CHECK((Decimal::parse(text).value() == Decimal::parse("1.5").value()));
  }
  CHECK((Decimal::parse("-0.0e5").value() == Decimal::parse("0").value()));
}

TEST_CASE("what is not a plain number is not read as one") {
  for (const char* text : {"", "-", ".", "+1", " 1", "1 ", "1,5", "1.2.3", "1e", "1e+-1", "e1", "0x10", "1e99999"}) {
    CAPTURE(text);
    CHECK(!Decimal::parse(text).has_value());
    CHECK(!base::parse_double(text).has_value());
  }
  CHECK(!Decimal::parse("Infinity").has_value());
}

TEST_CASE("a double is read unless it is out of range") {
  CHECK(base::parse_double("-1.25e2").value() == -125);
  CHECK(base::parse_double("5e-324").value() > 0);
  CHECK(std::isinf(base::parse_double("Infinity").value()));
  CHECK(!base::parse_double("1e309").has_value());
  CHECK(!base::parse_double("1e-400").has_value());
}

}  // namespace number_test
