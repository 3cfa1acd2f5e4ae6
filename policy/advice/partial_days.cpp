#include <fmt/core.h>

#include "base/text.h"
#include "policy/advice/finders.h"
#include "policy/advice/value_kinds.h"

namespace policy {
namespace {

// Such as '2026-03-31', '20260331' or 'March 31, 2026'.
bool spells_only_a_day(std::string_view text) {
  const auto digits = std::ranges::count_if(text, [](char c) { return c >= '0' && c <= '9'; });
  return base::is_any_of(base::ascii_lower(text), {"today", "yesterday"}) ||
         (digits >= 5 && digits <= 8 && !base::contains(text, ':'));
}

void check_upper_bound(const Node& value, const Node& bound, ValueKinds& kinds, Warnings& warnings) {
  if (kinds.of(value) != ValueKind::timestamp) return;
  const std::string_view literal = under_casts(bound)["sval"].string();
  // The year 9999 stands for "never", and who adds to a date has mostly thought of its end.
  if (literal.starts_with("9999") || operator_of(bound) == "+") return;
  if (!spells_only_a_day(literal) && kinds.of(bound) != ValueKind::date) return;
  const std::string day = sketch(bound);
  const bool needs_cast = !literal.empty() || bound.is("TypeCast");
  warnings.add("PARTIAL_DAY", fmt::format("{0} is a timestamp, so the upper bound {1} leaves out all of that day after "
                                          "00:00. To include the day, write {0} < {1}{2} + 1; to exclude it, use <.",
                                          sketch(value), day, needs_cast ? "::date" : ""));
}

}  // namespace

void find_partial_days(const Outline& outline, Effort& effort, Warnings& warnings) {
  ValueKinds kinds(outline.resolution, effort);
  for (const Node* operation : outline.operations) {
    const Node& left = (*operation)["lexpr"];
    const Node& right = (*operation)["rexpr"];
    if (operator_of(*operation) == "<=") check_upper_bound(left, right, kinds, warnings);
    if (operator_of(*operation) == ">=") check_upper_bound(right, left, kinds, warnings);
    if ((*operation)["kind"].text().ends_with("BETWEEN"))
      check_upper_bound(left, right["items"].at(1), kinds, warnings);
  }
}

}  // namespace policy
