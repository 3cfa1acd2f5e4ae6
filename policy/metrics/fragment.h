#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "policy/bind/bound_statement.h"
#include "policy/catalog/catalog.h"
#include "policy/parse/expressions.h"
#include "policy/parse/tokens.h"

namespace policy {

// One SQL expression that is to stand inside a statement of ours: a condition, an aggregate or a formula.
class Fragment {
 public:
  using ColumnWriter = std::function<std::string(const Node& column)>;

  // Throws as ParseTree and Statement do, with positions in `text`, and INVALID_ARGUMENT for more than an expression.
  Fragment(const std::string& text, const Catalog& catalog);

  const Node& root() const { return tree_->statements().at(0)["stmt"]["whereClause"]; }

  const Expr& bound() const { return bound_->of(root()); }
  const std::deque<Expr>& expressions() const { return bound_->expressions(); }
  // The ColumnRefs that reach outside it. In a subquery, those are the ones qualified by a name that it lacks.
  const std::vector<const Node*>& columns() const { return columns_; }
  bool has_subquery() const { return has_subquery_; }
  // What its subqueries call their sources.
  const std::vector<std::string>& inner_names() const { return inner_names_; }

  // Its text without comments, and with each of columns() as `write` gives it.
  std::string sql(const ColumnWriter& write) const;
  // The parts between its outermost ANDs; else itself alone.
  std::vector<Fragment> conjuncts(const Catalog& catalog) const;

 private:
  void survey(const Node& node, const std::vector<std::string>* inner_names);

  std::shared_ptr<const ParseTree> tree_;  // Of the text on one line.
  std::shared_ptr<const BoundStatement> bound_;
  std::vector<Token> tokens_;
  std::vector<const Node*> columns_;
  std::vector<std::string> inner_names_;
  bool has_subquery_ = false;
};

}  // namespace policy
