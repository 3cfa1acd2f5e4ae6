// An expression with its meaning worked out: what it is, its type, and which view's column it passes on.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "policy/resolve/resolution.h"

namespace policy {

// The view's column whose values an expression passes on unchanged.
struct Origin {
  const View* view = nullptr;
  const ColumnFacts* column = nullptr;
  const Source* source = nullptr;  // One mention of the view.

  explicit operator bool() const { return view != nullptr; }
  bool operator==(const Origin& other) const { return view == other.view && column == other.column; }
  bool is_masked() const { return view->mask_on(column->name) != nullptr; }
  bool is_hashed() const { return is_masked() && view->mask_on(column->name)->expression.empty(); }
  std::string label() const { return quote_identifier(view->id.name) + '.' + quote_identifier(column->name); }
};

struct Expr {
  enum class Kind {
    column,
    constant,
    parameter,
    cast,
    call,        // Of a function or an operator, and COALESCE, NULLIF, GREATEST and LEAST. `name` says which.
    comparison,  // Of its first operand, by the operator `name`. A constant is put on the right.
    boolean,     // AND or OR; BETWEEN and a comparison of rows become these. NOT is left only above a value.
    choice,      // CASE: each condition and its result, then any ELSE. With no node, the two arms of a UNION.
    subquery,
    opaque,  // Any other syntax. Its operands are the expressions within it.
  };

  // What a comparison's first operand is held against. It holds if it does for any one of several.
  enum class Against {
    nothing,  // `name` is IS NULL, IS TRUE or IS FALSE.
    value,
    list,  // IN, or ANY of an array that is written out.
    array,
    subquery,
  };

  Kind kind = Kind::opaque;
  const Node* node = nullptr;  // Null for a column that a star stands for.
  std::string_view name;
  std::vector<const Expr*> operands;

  Against against = Against::nothing;
  bool is_negated = false;    // So <>, NOT IN and <> ALL are all a negated =.
  bool is_null_safe = false;  // IS NOT DISTINCT FROM.
  bool is_operator = false;

  const Column* column = nullptr;    // Null if it is a whole row, or not known.
  const Query* query = nullptr;      // Of a subquery.
  const Expr* definition = nullptr;  // The output of a subquery that a column, or a subquery's value, stands for.

  // As the database spells it, but text for varchar, and a domain's base for a column. Empty if it is not known.
  std::string_view type;
  Origin origin;

  bool is(Kind wanted) const { return kind == wanted; }
  bool is(Kind wanted, std::string_view wanted_name) const { return kind == wanted && name == wanted_name; }
  const Expr& first() const { return *operands.at(0); }
  const Expr& second() const { return *operands.at(1); }
  std::span<const Expr* const> after_first() const { return std::span(operands).subspan(1); }

  bool compares_two_values() const {
    return against == Against::value || (against == Against::list && operands.size() == 2);
  }

  const Expr& under_casts() const { return is(Kind::cast) ? first().under_casts() : *this; }
  // Only through casts that keep different values different.
  const Expr& without_casts() const;
  // Through lower, upper or trim.
  const Expr& under_respelling() const;

  bool is_null() const { return is(Kind::constant) && (*node)["isnull"]; }
  // A string, NULL or a parameter, which takes its type from what it meets.
  bool is_untyped() const { return is(Kind::parameter) || (is(Kind::constant) && type.empty()); }
  std::optional<std::string> text() const;  // Of a string or a number, under any casts.
  // Of a constant of that kind; else empty, or zero.
  std::string_view string() const { return is(Kind::constant) ? (*node)["sval"].string() : ""; }
  int integer() const { return is(Kind::constant) ? (*node)["ival"]["ival"].number() : 0; }
};

// The parts of a condition that must all hold. None of a clause that is absent.
std::vector<const Expr*> conjuncts(const Expr& condition);

}  // namespace policy
