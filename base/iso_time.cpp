#include "base/iso_time.h"

#include <fmt/chrono.h>

#include <algorithm>

namespace base {
namespace {

namespace chrono = std::chrono;

// Takes the parts of a time off the front of its text. A number that is missing or too large spoils the whole.
class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : rest_(text) {}

  chrono::year_month_day date() {
    skip_spaces();
    const int year = number(4, 9999);
    const int month = number_after('-', 12);
    const int day = number_after('-', 31);
    return chrono::year(year) / month / day;
  }

  // Since midnight in UTC.
  chrono::milliseconds time() {
    if (rest_.empty()) return {};
    if (!take('T') && !take(' ')) is_spoiled_ = true;
    skip_spaces();
    chrono::milliseconds time = chrono::hours(number(2, 23));
    time += chrono::minutes(number_after(':', 59));
    if (take(':')) {
      time += chrono::seconds(number(2, 61));
      if (take('.')) time += fraction();
    }
    return time - offset();
  }

  bool has_read_all() const { return !is_spoiled_ && rest_.empty(); }

 private:
  chrono::milliseconds fraction() {
    chrono::milliseconds sum{};
    for (chrono::milliseconds place{100}; is_at_digit(); place /= 10) sum += number(1, 9) * place;
    return sum;
  }

  // Z, +02, +0200 or +02:00.
  chrono::minutes offset() {
    skip_spaces();
    if (rest_.empty() || take('Z')) return {};
    const bool is_west = take('-');
    if (!is_west && !take('+')) is_spoiled_ = true;
    chrono::minutes offset = chrono::hours(two_digits(99));
    if (take(':') || !rest_.empty()) offset += chrono::minutes(two_digits(59));
    return is_west ? -offset : offset;
  }

  int number(int most_digits, int largest) {
    if (!is_at_digit()) is_spoiled_ = true;
    int value = 0;
    for (int digits = 0; digits < most_digits && is_at_digit(); ++digits) {
      value = value * 10 + (rest_.front() - '0');
      rest_.remove_prefix(1);
    }
    if (value > largest) is_spoiled_ = true;
    return value;
  }

  int two_digits(int largest) {
    const int tens = number(1, largest / 10);
    return tens * 10 + number(1, 9);
  }

  int number_after(char separator, int largest) {
    if (!take(separator)) is_spoiled_ = true;
    return number(2, largest);
  }

  bool take(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }
  bool is_at_digit() const { return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9'; }

  std::string_view rest_;
  bool is_spoiled_ = false;
};

}  // namespace

std::optional<chrono::sys_time<chrono::milliseconds>> parse_iso_time(std::string_view text) {
  TimeReader reader(text);
  const chrono::year_month_day date = reader.date();
  const chrono::milliseconds time = reader.time();
  if (!reader.has_read_all() || !date.ok() || date.year() < chrono::year(1970)) return std::nullopt;
  return chrono::sys_days(date) + time;
}

std::string iso_time(chrono::sys_seconds time) {
  return fmt::format("{:%FT%T}Z", fmt::gmtime(static_cast<std::time_t>(time.time_since_epoch().count())));
}

std::string iso_time(chrono::sys_time<chrono::milliseconds> time) {
  const chrono::sys_seconds whole = floor<chrono::seconds>(time);
  std::string text = iso_time(whole);
  return text.insert(text.size() - 1, fmt::format(".{:03}", (time - whole).count()));
}

}  // namespace base
