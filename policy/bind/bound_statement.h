// Each expression of a statement, bound once. Whatever needs to know what one means asks here.
//
// The guards that are independent on purpose read the parse tree instead: Statement, the resolver, disguised_calls.h,
// plan_growth.h and what is written inside a barrier.
#pragma once

#include <deque>
#include <unordered_map>

#include "policy/bind/expression.h"

namespace policy {

class BoundStatement {
 public:
  // Each argument must outlive this.
  explicit BoundStatement(const Resolution& resolution);
  // For one expression outside any statement. Its columns are not known, and its subqueries are opaque.
  explicit BoundStatement(const Node& expression);
  BoundStatement(const BoundStatement&) = delete;

  const Resolution& resolution() const { return *resolution_; }

  // Of that one expression, or of a WHERE, HAVING, ON, FILTER or WHEN. One that is absent is opaque, and has no node.
  const Expr& of(const Node& clause) const;
  const Expr& output(const Query& query, std::size_t position) const;
  const Expr& of(const Column& column) const { return *columns_.at(&column); }  // One that a join has `merged`.

  const std::deque<Expr>& expressions() const { return expressions_; }
  // These are in the order of the parse tree.
  const std::vector<const Query*>& queries() const { return queries_; }
  const std::vector<const Source*>& sources() const { return sources_; }
  const std::vector<const FromItem*>& joins() const { return joins_; }
  const std::vector<const Expr*>& comparisons() const { return comparisons_; }
  const std::vector<const Expr*>& calls() const { return calls_; }

 private:
  friend class Binder;

  const Resolution* resolution_ = nullptr;
  std::deque<Expr> expressions_;
  std::unordered_map<const Node*, const Expr*> clauses_;
  std::unordered_map<const Query*, std::vector<const Expr*>> outputs_;
  std::unordered_map<const Column*, const Expr*> columns_;
  std::vector<const Query*> queries_;
  std::vector<const Source*> sources_;
  std::vector<const FromItem*> joins_;
  std::vector<const Expr*> comparisons_;
  std::vector<const Expr*> calls_;
};

}  // namespace policy
