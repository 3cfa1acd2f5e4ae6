#pragma once

#include <functional>

#include "policy/advice/effort.h"
#include "policy/validate/resolution.h"

namespace policy {

// What follows when some columns are NULL. Each method gives a column to blame, or null if nothing surely follows.
class NullFlow {
 public:
  using Columns = std::function<bool(const Column&)>;

  NullFlow(const Resolution& resolution, Effort& effort, Columns are_null)
      : resolution_(resolution), effort_(effort), are_null_(std::move(are_null)) {}

  const Column* makes_null(const Node& expression) const;
  // The condition cannot be true.
  const Column* fails(const Node& condition) const;
  // Neither can its ON or USING.
  const Column* fails(const FromItem& join) const;

 private:
  const Resolution& resolution_;
  Effort& effort_;
  Columns are_null_;
};

// Whether the join keeps rows for which this side, its left or its right, has no match.
bool is_optional(const FromItem& join, const FromItem& side);
bool is_inner(const FromItem& join);

}  // namespace policy
