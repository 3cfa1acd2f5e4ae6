// What one entry keeps from its caller, and so how it must be read, or that it must not be.
#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "policy/catalog/names.h"

namespace policy {

// A set-up under which an entry may show what it should not. The server refuses the entry, and `check` reports it.
struct Doubt {
  std::string code;  // Of the finding, whose subject is the entry.
  // A caller reads these two, so they name nothing beyond the catalog.
  std::string message;
  std::string remedy;
  std::optional<Name> table;  // For the administrator: the one whose rows it is about.
  bool is_accepted = false;

  base::Error refusal_of(const std::string& subject) const {
    return {base::Code::unsafe_setup, message + " So it is not served.",
            "Do without it, and tell the administrator this: " + remedy + " Or else list " + code + " for " + subject +
                " under check.accept."};
  }
};

struct Protection {
  bool needs_barrier = false;       // Its rules or its definition leave out rows that are secret.
  bool has_policies = false;        // Row-level security does.
  bool filters_after_scan = false;  // It removes those by a join or another later step.
  bool has_secret_group_sizes = false;
  bool can_quote_hidden_values = false;
  // Whether a rule fails could then depend on which hidden rows a comparison lets through to it.
  bool can_fail_on_hidden_row = false;
  // Or which of the visible rows a sort puts first, and so what a window or an aggregate gives.
  bool hidden_row_can_break_a_tie = false;
  // By a wider reckoning, and whether or not it hides rows: any call with a column may.
  bool has_rule_that_may_fail = false;
  // Their order tells of a column that is hidden or masked. A plan names no function's, and a partition's have names of
  // their own.
  std::vector<std::string> revealing_indexes;
  bool has_unnamed_revealing_indexes = false;
  // Where rows are hidden: its columns in an index that may merge equal entries, by that index's direction. An empty
  // name stands for an expression.
  std::set<std::string> indexed_ascending;
  std::set<std::string> indexed_descending;
  // From a = b and a = 7 the planner derives b = 7, and would look that up in statistics of hidden rows.
  bool may_equate_columns = false;
  bool joins_groups = false;  // Only such an equality takes a condition into those.
  std::vector<Doubt> doubts;

  bool hides_rows() const { return needs_barrier || has_policies; }
  // The first that `check.accept` has not weighed; null if there is none.
  const Doubt* open_doubt() const {
    const auto found = std::ranges::find(doubts, false, &Doubt::is_accepted);
    return found == doubts.end() ? nullptr : &*found;
  }
};

}  // namespace policy
