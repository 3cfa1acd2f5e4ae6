#include <fmt/core.h>

#include "base/text.h"
#include "policy/advice/finders.h"
#include "policy/advice/nouns.h"
#include "policy/bind/types.h"

namespace policy {
namespace {

using Kind = Expr::Kind;

// Such as '2026-03-31', '20260331' or 'March 31, 2026'.
bool spells_only_a_day(std::string_view text) {
  const auto digits = std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; });
  return base::is_any_of(base::ascii_lower(text), {"today", "yesterday"}) ||
         (digits >= 5 && digits <= 8 && !base::contains(text, ':'));
}

// date_trunc gives a timestamp, and is how a view makes its periods and how a mask blurs a time.
bool may_be_truncated(const Origin& origin) {
  const std::vector<std::string> words = base::words_in(origin.column->name);
  return origin.is_masked() ||
         (!words.empty() && base::is_any_of(words.back(), {"day", "week", "month", "quarter", "year"}));
}

// A date that is made a timestamp is still at midnight.
bool has_time_of_day(const Expr& value, Effort& effort) {
  const Effort::Descent descent(effort);
  if (!is_timestamp(value.type)) return false;
  if (value.definition != nullptr) return has_time_of_day(*value.definition, effort);
  if (value.is(Kind::column)) return !may_be_truncated(value.origin);
  if (value.is(Kind::call, "date_trunc") &&
      !base::is_any_of(base::ascii_lower(value.first().string()), {"hour", "minute", "second"}))
    return false;
  return std::ranges::all_of(value.operands, [&](const Expr* part) {
    return (part->type != "date" && !is_timestamp(part->type)) || has_time_of_day(*part, effort);
  });
}

void check_upper_bound(const Expr& value, const Expr& bound, Effort& effort, Warnings& warnings) {
  const std::string_view literal = bound.under_casts().string();
  // The year 9999 stands for "never", and who adds to a date has mostly thought of its end.
  if (literal.starts_with("9999") || bound.is(Kind::call, "+")) return;
  if ((!spells_only_a_day(literal) && bound.type != "date") || !has_time_of_day(value, effort)) return;
  const bool needs_cast = !literal.empty() || bound.is(Kind::cast);
  warnings.add(WarningCode::partial_day,
               fmt::format("{0} is a timestamp, so the upper bound {1} leaves out all of that day after "
                           "00:00. To include the day, write {0} < {1}{2} + 1; to exclude it, use <.",
                           sketch(value), sketch(bound), needs_cast ? "::date" : ""));
}

}  // namespace

void find_partial_days(const BoundStatement& bound, Effort& effort, Warnings& warnings) {
  for (const Expr* each : bound.comparisons()) {
    if (each->against != Expr::Against::value) continue;
    if (each->name == "<=") check_upper_bound(each->first(), each->second(), effort, warnings);
    if (each->name == ">=") check_upper_bound(each->second(), each->first(), effort, warnings);
  }
}

}  // namespace policy
