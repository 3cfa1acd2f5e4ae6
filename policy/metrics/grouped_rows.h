// The rows that a metric aggregates: each row of its view that passes the conditions, once in each of its groups.
//
// That is: join all that is named by LEFT JOIN, filter, and keep the distinct pairs of a row and a group. The SQL does
// just that only where it must. Joins to ones repeat nothing, and a many side that the conditions treat apart from the
// rest becomes an EXISTS, a NOT EXISTS, or a join to its distinct values.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "policy/metrics/fragment.h"
#include "policy/metrics/paths.h"

namespace policy {

// A column, or its period, as it is reached from a metric's view.
struct Reached {
  JoinPath path;
  std::string column;
  std::string period;

  bool is_on_a_many_side() const;
};

// One of the conditions that must all hold.
struct RowCondition {
  const Fragment* fragment;
  std::map<const Node*, Reached> columns;
};

struct GroupedRows {
  std::vector<std::string> groups;  // The expression of each.
  std::vector<std::string> lines;   // FROM and WHERE. The view goes by its bare name.

  bool operator==(const GroupedRows&) const = default;
};

// Throws INVALID_ARGUMENT if that takes a key that the catalog lacks or masks.
GroupedRows grouped_rows(const Metric& metric, const std::vector<Reached>& groups,
                         const std::vector<RowCondition>& conditions);

// The lines between `open` and `close`, indented.
void append_block(std::vector<std::string>& lines, std::string open, const std::vector<std::string>& inner,
                  std::string close);

}  // namespace policy
