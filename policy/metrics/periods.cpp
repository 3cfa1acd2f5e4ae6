#include "policy/metrics/periods.h"

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace policy {
namespace {

struct Period {
  std::string_view name;
  int most_days;
};

constexpr std::array<Period, 5> periods{{{"day", 1}, {"week", 7}, {"month", 31}, {"quarter", 92}, {"year", 366}}};

// Of a constant written as '2026-01-31', with or without a cast to date.
std::optional<std::chrono::sys_days> date_in(const Expr& value) {
  if (value.is(Expr::Kind::cast) && value.type == "date") return date_in(value.first());
  const std::string text(value.string());
  const auto fits = [](char wanted, char c) { return wanted == '0' ? c >= '0' && c <= '9' : c == wanted; };
  if (!std::ranges::equal(std::string_view("0000-00-00"), text, fits)) return std::nullopt;
  const auto date = std::chrono::year(std::stoi(text)) / std::stoi(text.substr(5)) / std::stoi(text.substr(8));
  if (!date.ok() || date.year() < std::chrono::year(1000)) return std::nullopt;
  return date;
}

std::string date_literal(std::chrono::year_month_day date) {
  return fmt::format("'{:04}-{:02}-{:02}'", static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                     static_cast<unsigned>(date.day()));
}

std::chrono::sys_days first_day_of(std::string_view period, std::chrono::sys_days day) {
  const std::chrono::year_month_day date(day);
  const unsigned month = static_cast<unsigned>(date.month());
  if (period == "week") return day - (std::chrono::weekday(day) - std::chrono::Monday);
  if (period == "month") return date.year() / date.month() / 1;
  if (period == "quarter") return date.year() / std::chrono::month(month - (month - 1) % 3) / 1;
  if (period == "year") return date.year() / 1 / 1;
  return day;
}

std::chrono::sys_days first_day_after(std::string_view period, std::chrono::sys_days day) {
  const std::chrono::days longest(std::ranges::find(periods, period, &Period::name)->most_days);
  return first_day_of(period, first_day_of(period, day) + longest);
}

// Such as 2026, '2026-03' or '2026-Q1'.
bool is_part_of_a_date(const Expr& value) {
  const std::string_view text = value.string();
  return (value.is(Expr::Kind::constant) && value.type == "integer") ||
         (text.size() < 8 && text.find_first_of("0123456789") == 0);
}

}  // namespace

bool is_period(std::string_view name) { return std::ranges::find(periods, name, &Period::name) != periods.end(); }

std::string period_sql(std::string_view period, const std::string& time) {
  if (period == "day") return time + "::date";
  return fmt::format("date_trunc('{}', {})::date", period, time);
}

void require_fitting_dates(const Expr& comparison, std::string_view period) {
  if (comparison.name.starts_with('~')) return;
  for (const Expr* value : comparison.after_first()) {
    if (is_part_of_a_date(*value)) {
      throw base::Error(base::Code::invalid_argument, fmt::format("In where, {} is the date of its first day.", period),
                        "Write year = '2026-01-01', or extract(month FROM month) = 3 for March of any year.");
    }
    const auto date = date_in(*value);
    if (comparison.name != "=" || comparison.is_negated || !date || first_day_of(period, *date) == *date) continue;
    throw base::Error(
        base::Code::invalid_argument, fmt::format("No {} begins on {}.", period, date_literal(*date)),
        fmt::format("The {} that has that day is {}.", period, date_literal(first_day_of(period, *date))));
  }
}

std::string bounded_sql(std::string exact, const Expr& comparison, std::string_view period, const std::string& time) {
  // Each bound has a day to spare, since a change of the clocks can repeat midnight.
  std::vector<std::string> may_pass;
  std::vector<std::string> must_pass;
  bool has_every_date = true;
  const auto add = [&](std::string_view relation, const Expr& value, bool starts_there, std::chrono::days spare) {
    const auto date = date_in(value);
    has_every_date &= date.has_value();
    if (!date) return;
    const auto edge = starts_there && first_day_of(period, *date) == *date ? *date : first_day_after(period, *date);
    may_pass.push_back(fmt::format("{} {} {}", time, relation, date_literal(edge + spare)));
    must_pass.push_back(fmt::format("{} {} {}", time, relation, date_literal(edge - spare)));
  };
  for (const Expr* part : conjuncts(comparison)) {
    const std::string_view op = part->against == Expr::Against::value && !part->is_negated ? part->name : "";
    if (base::is_any_of(op, {"=", ">", ">="})) add(">=", part->second(), op != ">", std::chrono::days(-1));
    if (base::is_any_of(op, {"=", "<", "<="})) add("<", part->second(), op == "<", std::chrono::days(1));
  }
  if (may_pass.empty()) return exact;
  // Written so, the planner expects it to pass nearly every row within the bounds, as it does.
  if (has_every_date && period != "day")
    exact = fmt::format("CASE WHEN {} OR {} THEN 1 END IS NOT NULL", base::join(must_pass, " AND "), exact);
  return base::join(may_pass, " AND ") + " AND " + exact;
}

}  // namespace policy
