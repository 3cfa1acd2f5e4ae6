#include "base/iso_time.h"

#include "tests/support/catch.h"

namespace iso_time_test {

using namespace std::chrono_literals;

TEST_CASE("a time is read in each of its ISO forms") {
  const std::chrono::sys_days day = 2020y / 1 / 31;
  const std::pair<const char*, std::chrono::milliseconds> cases[] = {{"2020-01-31", 0h},
                                                                     {"2020-1-31T9:05", 9h + 5min},
                                                                     {"2020-01-31T09:00Z", 9h},
                                                                     {"2020-01-31T09:00:07.5", 9h + 7500ms},
                                                                     {"2020-01-31T09:00:00.123999Z", 9h + 123ms},
                                                                     {"2020-01-31 11:00+02", 9h},
                                                                     {"2020-01-31 11:00:00 +0230", 8h + 30min},
                                                                     {"2020-01-31T23:00-01:30", 24h + 30min}};
  for (const auto& example : cases) {
    CAPTURE(example.first);
    CHECK((base::parse_iso_time(example.first).value() - day).count() == example.second.count());
  }
}

TEST_CASE("what is nearly a time is refused") {
  for (const char* text : {"", "2020", "2020-13-01", "2021-02-29", "1969-12-31", "2020-01-31T", "2020-01-31Z",
                           "2020-01-31T24:00", "2020-01-31T09:60", "2020-01-31T09:00:", "2020-01-31T09:00+2",
                           "2020-01-31T09:00+02:", "2020-01-31T09:00+02:60", "2020-01-31T09:00Zx", "2020-01-3109:00"}) {
    CAPTURE(text);
    CHECK_FALSE(base::parse_iso_time(text).has_value());
  }
}

}  // namespace iso_time_test
