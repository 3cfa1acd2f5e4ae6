#pragma once

#include <functional>
#include <unordered_map>

#include "policy/bind/bound_statement.h"

namespace policy {

// What follows when some columns are NULL. Each method gives a column to blame, or null if nothing surely follows.
class NullColumns {
 public:
  using Chosen = std::function<bool(const Expr& column)>;

  explicit NullColumns(Chosen are_null) : are_null_(std::move(are_null)) {}

  const Expr* makes_null(const Expr& expression) const;
  // The condition cannot be true.
  const Expr* rejects_null(const Expr& condition) const { return rules_out(true, condition); }
  // Neither can the join's ON or USING.
  const Expr* rejects_null(const FromItem& join, const BoundStatement& bound) const;

 private:
  const Expr* rules_out(bool outcome, const Expr& condition) const;
  const Expr* propagates_null(const Expr& expression) const;

  Chosen are_null_;
  mutable std::unordered_map<const Expr*, const Expr*> known_;  // BETWEEN shares an operand, at every depth.
};

}  // namespace policy
