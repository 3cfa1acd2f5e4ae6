#include "policy/metrics/periods.h"

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <optional>

#include "base/text.h"

namespace policy {
namespace {

struct Period {
  std::string_view name;
  int most_days;
};

constexpr std::array<Period, 5> periods{{{"day", 1}, {"week", 7}, {"month", 31}, {"quarter", 92}, {"year", 366}}};

// Of a constant written as '2026-01-31', with or without a cast to date.
std::optional<std::chrono::sys_days> date_in(const Node& value) {
  if (value.is("TypeCast") && value["typeName"]["names"].last_name() == "date") return date_in(value["arg"]);
  const std::string text(value["sval"].string());
  const auto fits = [](char wanted, char c) { return wanted == '0' ? c >= '0' && c <= '9' : c == wanted; };
  if (!value.is("A_Const") || !std::ranges::equal(std::string_view("0000-00-00"), text, fits)) return std::nullopt;
  const auto date = std::chrono::year(std::stoi(text)) / std::stoi(text.substr(5)) / std::stoi(text.substr(8));
  if (!date.ok() || date.year() < std::chrono::year(1000)) return std::nullopt;
  return date;
}

}  // namespace

bool is_period(std::string_view name) { return std::ranges::find(periods, name, &Period::name) != periods.end(); }

std::string period_sql(std::string_view period, const std::string& time) {
  return fmt::format("date_trunc('{}', {})::date", period, time);
}

std::vector<std::string> bounds_implied_by(const Node& comparison, std::string_view period, const std::string& time) {
  const std::string_view kind = comparison["kind"].text();
  if (kind != "AEXPR_OP" && kind != "AEXPR_BETWEEN") return {};
  const std::string_view op = comparison["name"].last_name();
  std::vector<std::string> bounds;
  const auto add = [&](std::string_view relation, std::size_t item, int days) {
    const auto date = date_in(op == "BETWEEN" ? comparison["rexpr"]["items"].at(item) : comparison["rexpr"]);
    if (!date) return;
    const std::chrono::year_month_day bound(*date + std::chrono::days(days));
    bounds.push_back(fmt::format("{} {} '{:04}-{:02}-{:02}'", time, relation, static_cast<int>(bound.year()),
                                 static_cast<unsigned>(bound.month()), static_cast<unsigned>(bound.day())));
  };
  // Each has a day to spare, since a change of the clocks can repeat midnight.
  if (base::is_any_of(op, {"=", ">", ">=", "BETWEEN"})) add(">=", 0, -1);
  if (base::is_any_of(op, {"=", "<", "<=", "BETWEEN"}))
    add("<", 1, std::ranges::find(periods, period, &Period::name)->most_days + 1);
  return bounds;
}

}  // namespace policy
