// The parts of `advise`. Each adds to `warnings` as it goes, and throws as Effort does.
#pragma once

#include <vector>

#include "base/error.h"
#include "policy/advice/effort.h"
#include "policy/bind/nulls.h"
#include "policy/bind/printer.h"

namespace policy {

using base::WarningCode;

// Keeps the first few of each code, each once.
class Warnings {
 public:
  void add(WarningCode code, std::string message);
  bool has_enough(WarningCode code) const;
  std::vector<base::Warning> take() { return std::move(kept_); }

 private:
  std::vector<base::Warning> kept_;
};

// Each column that is looked at takes effort.
inline NullColumns null_where(Effort& effort, std::function<bool(const Column&)> is_null) {
  return NullColumns([&effort, is_null = std::move(is_null)](const Expr& value) {
    effort.spend(Effort::steps_for_a_node);
    return value.column != nullptr && is_null(*value.column);
  });
}

using Finder = void(const BoundStatement& bound, Effort& effort, Warnings& warnings);

Finder find_wrong_aggregates;  // FAN_OUT and MIXED_UNITS.
Finder find_undeclared_joins;
Finder find_lost_outer_joins;
Finder find_unknown_values;
Finder find_null_comparisons;
Finder find_integer_divisions;
Finder find_partial_days;

// NOT IN over a column of which nothing says whether it can be NULL. It is worth a warning only if no row passed.
Finder find_possible_null_lists;

}  // namespace policy
