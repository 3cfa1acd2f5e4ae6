// Conditions that may run on a row which the caller must not see: no value in the row can make them fail, so they tell
// nothing of it. They compare plain columns of ordinary types with constants or with each other. This is the part that
// PostgreSQL's leakproof functions play for a security_barrier view.
#pragma once

#include <functional>
#include <vector>

#include "policy/rewrite/original.h"
#include "policy/rewrite/spliced_sql.h"

namespace policy {

class Harmless {
 public:
  explicit Harmless(const Original& original) : original_(original) {}

  // Of a condition that stands by itself in WHERE, ON or HAVING, or is joined to others by AND.
  bool is_condition(const Node& node) const { return is_condition(node, false); }
  bool is_pair(const Column* a, const Column* b) const;
  // The same for every row, and of a form that the planner can evaluate.
  bool is_constant(const Node& node) const;

  // Whether a harmless condition holds for no row in which all the source's columns are NULL.
  bool needs_row_of(const Node& condition, const Source& source) const;

  // Writes a harmless condition or a constant again, with `spell` for each ColumnRef.
  using Spell = std::function<std::string(const Node& reference)>;
  void write(const Node& node, const Spell& spell, SplicedSql& sql) const;

 private:
  using Pairs = std::vector<std::pair<const Node*, const Node*>>;

  bool is_condition(const Node& node, bool is_nested) const;
  Pairs compared_by(const Node& node) const;
  bool is_pair(const Node& a, const Node& b) const;
  bool is_plain(const Node& operand) const;
  bool is_stored(const Column* column) const;
  bool cannot_fail(const Node& operand, bool is_in_list) const;
  bool is_scalar_constant(const Node& node) const;
  bool is_builtin_operator(const Node& expression, std::initializer_list<std::string_view> symbols) const;
  bool is_literal(const Node& node) const;
  std::string literal(const Node& constant) const;
  void write_list(const Node& items, std::string_view separator, const Spell& spell, SplicedSql& sql) const;
  void write_operator(const Node& node, const Spell& spell, SplicedSql& sql) const;

  const Original& original_;
};

// Whether every built-in condition on a value of its type is a comparison, which cannot fail.
bool has_only_comparisons(const ColumnFacts& column);

// The view's column that this one is, passed unchanged through any subqueries; else null.
const Column* view_column_behind(const Column* column, const Resolution& resolution);

}  // namespace policy
