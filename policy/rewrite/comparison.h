// The only conditions that may run on a row which the caller must not see: a column compared with constants, as the
// server itself writes it. No value in the row can make one fail, and the planner is not told the constants, which it
// would look up in statistics of all rows.
//
// Nothing here trusts the resolver. What is written is safe for whichever column it is written for.
#pragma once

#include <optional>
#include <vector>

#include "policy/parse/spliced_sql.h"
#include "policy/rewrite/compared_columns.h"
#include "policy/rewrite/original.h"

namespace policy {

struct Comparison {
  enum class Form { scalar, between, in_list, any_of_array, like, is_null, is_true };

  Form form;
  const Node* node;
  const Node* column;       // A ColumnRef.
  std::string_view symbol;  // With the column on its left.
  std::vector<const Node*> constants;
  bool is_negated = false;  // Of the forms that have no symbol.
  bool is_exact = true;     // False if it only follows from the node, as a >= 1 does from (a, b) > (1, 2).

  bool is_equality() const { return symbol == "=" && form != Form::between; }
  bool rejects_null() const { return form != Form::is_null || is_negated; }
};

class Comparisons {
 public:
  explicit Comparisons(const Original& original) : original_(original) {}

  std::optional<Comparison> read(const Node& condition) const;
  // The two ColumnRefs of `a = b`, or of any comparison if `any_symbol` is set.
  std::optional<std::pair<const Node*, const Node*>> read_pair(const Node& condition, bool any_symbol = false) const;
  bool is_constant(const Node& node) const;

  // Whether it can be written for a column of this type.
  bool suits(const Comparison& comparison, const ColumnFacts& column) const;
  // Whether write() with shown constants would give nothing that the caller's own text lacks.
  bool is_safe_as_written(const Comparison& comparison, const ColumnFacts& column) const;

  // `spelling` names the column.
  void write(const Comparison& comparison, const ColumnFacts& column, const std::string& spelling, Constants constants,
             SplicedSql& sql) const;
  void write_constant(const Node& node, SplicedSql& sql) const;

 private:
  std::optional<Comparison> read_operator(const Node& node) const;
  bool is_builtin_operator(const Node& expression, std::initializer_list<std::string_view> symbols) const;
  bool is_array_constant(const Node& node) const;
  bool is_literal(const Node& node) const;
  bool is_untyped(const Node& node) const;
  const ParameterType& type_of_parameter(const Node& node) const;
  SplicedSql operand(const Comparison& comparison, const Node* constant, const ColumnFacts& column,
                     Constants constants) const;
  void write_list(const Node& items, SplicedSql& sql) const;

  const Original& original_;
};

// As constants_for, but where the column may be equated with another, an equality is kept from carrying over.
Constants constants_in(const Comparison& comparison, const View& view, const ColumnFacts& column,
                       const Protection& protection, bool may_be_equated);

}  // namespace policy
