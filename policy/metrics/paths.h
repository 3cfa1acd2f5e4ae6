// The ways from one view to another, along the declared joins.
#pragma once

#include <string>
#include <vector>

#include "policy/catalog/catalog.h"

namespace policy {

struct JoinStep {
  const Join* join;
  bool is_forward;  // From the view that has the join, to the one that it references.

  const View& target() const { return is_forward ? *join->to : *join->from; }
  const std::vector<std::string>& source_columns() const { return is_forward ? join->columns : join->to_columns; }
  const std::vector<std::string>& target_columns() const { return is_forward ? join->to_columns : join->columns; }
  bool is_to_many() const { return !is_forward && !join->is_one_to_one(); }
  // What a caller may call it: its target, a column that it follows, or backwards, as in orders_by_customer_id.
  std::vector<std::string> names() const;

  bool operator==(const JoinStep&) const = default;
};

using JoinPath = std::vector<JoinStep>;

std::vector<JoinStep> steps_from(const View& view);

// The paths of the most direct kind that has any. First come those that lead only to ones, or only to manys; then
// those through a link table, to manys and from there to ones; then the rest. Of several, at least two are given.
std::vector<JoinPath> paths_between(const View& from, const View& to);

// Itself first, and then the nearest.
std::vector<const View*> views_joined_to(const View& view);

}  // namespace policy
