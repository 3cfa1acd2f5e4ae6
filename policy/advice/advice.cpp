#include "policy/advice/advice.h"

#include "base/text.h"
#include "policy/advice/finders.h"

namespace policy {
namespace {

// Returns whether it finished. What it found before it stopped still holds.
bool run(Finder* find, const BoundStatement& bound, const Deadline& deadline, Warnings& warnings) {
  try {
    Effort effort(deadline);
    find(bound, effort, warnings);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

std::vector<base::Warning> run_alone(Finder* find, const BoundStatement& bound, const Deadline& deadline) {
  Warnings warnings;
  run(find, bound, deadline, warnings);
  return warnings.take();
}

}  // namespace

void Warnings::add(WarningCode code, std::string message) {
  if (!has_enough(code)) base::add_once(kept_, {code, std::move(message)});
}

bool Warnings::has_enough(WarningCode code) const {
  constexpr int most_of_a_kind = 3;
  return std::ranges::count(kept_, code, &base::Warning::code) == most_of_a_kind;
}

std::vector<base::Warning> advise(const BoundStatement& bound, const Deadline& deadline) {
  Warnings warnings;
  bool has_finished = true;
  for (Finder* find : {find_wrong_aggregates, find_undeclared_joins, find_lost_outer_joins, find_unknown_values,
                       find_null_comparisons, find_integer_divisions, find_partial_days}) {
    has_finished &= run(find, bound, deadline, warnings);
  }
  if (!has_finished) {
    warnings.add(WarningCode::advice_incomplete,
                 "The statement could not be fully checked for repeated rows, wrong joins and other mistakes. "
                 "Check its totals another way, or split it into smaller statements.");
  }
  return warnings.take();
}

std::vector<base::Warning> advise_on_no_rows(const BoundStatement& bound, const Deadline& deadline) {
  return run_alone(find_possible_null_lists, bound, deadline);
}

std::string hint_on_values(const BoundStatement& bound, const Deadline& deadline) {
  const std::vector<base::Warning> found = run_alone(find_unknown_values, bound, deadline);
  return found.empty() ? "" : found.front().message;
}

}  // namespace policy
