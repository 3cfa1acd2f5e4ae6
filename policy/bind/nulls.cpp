#include "policy/bind/nulls.h"

#include "policy/builtins/allowlists.h"
#include "policy/builtins/functions.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

using Kind = Expr::Kind;
using Against = Expr::Against;

// What `blame` gives for one of them, if it gives something for any; or only if it does for all.
template <class Blame>
const Expr* blame_among(std::span<const Expr* const> operands, bool needs_all, const Blame& blame) {
  const Expr* column = nullptr;
  for (const Expr* operand : operands) {
    column = blame(*operand);
    if ((column == nullptr) == needs_all) break;
  }
  return column;
}

// An array that is joined to NULL stays as it is.
bool is_strict(const Expr& call) {
  if (call.is_operator) return call.name != "||" && is_builtin(name_in((*call.node)["name"]), builtin_operators());
  return call.node->is("FuncCall") && function_named(name_in((*call.node)["funcname"])).is(Function::strict);
}

}  // namespace

const Expr* NullColumns::makes_null(const Expr& expression) const {
  if (expression.is(Kind::column)) return are_null_(expression) ? &expression : nullptr;
  if (expression.operands.empty()) return nullptr;
  if (const auto found = known_.find(&expression); found != known_.end()) return found->second;
  const Expr* column = propagates_null(expression);
  return known_[&expression] = column;
}

const Expr* NullColumns::propagates_null(const Expr& expression) const {
  const auto is_null = [this](const Expr& operand) { return makes_null(operand); };
  if (expression.is(Kind::cast) || expression.is(Kind::call, "nullif")) return makes_null(expression.first());
  if (expression.is(Kind::boolean)) return blame_among(expression.operands, true, is_null);
  if (expression.is(Kind::call))
    return is_strict(expression) ? blame_among(expression.operands, false, is_null) : nullptr;
  const bool has_values = expression.against == Against::value || expression.against == Against::list;
  if (!has_values || expression.is_null_safe) return nullptr;
  const Expr* column = makes_null(expression.first());
  return column != nullptr ? column : blame_among(expression.after_first(), true, is_null);
}

const Expr* NullColumns::rules_out(bool outcome, const Expr& condition) const {
  if (condition.is(Kind::boolean, "NOT")) return rules_out(!outcome, condition.first());
  if (condition.is(Kind::boolean)) {
    return blame_among(condition.operands, (condition.name == "OR") == outcome,
                       [&](const Expr& part) { return rules_out(outcome, part); });
  }
  if (!condition.is(Kind::comparison)) return makes_null(condition);
  const bool would_hold = outcome != condition.is_negated;
  if (condition.name == "IS NULL") return would_hold ? nullptr : makes_null(condition.first());
  if (condition.against == Against::nothing)
    return would_hold ? rules_out(condition.name == "IS TRUE", condition.first()) : nullptr;
  // Against no values at all, it is false even of NULL.
  const bool may_have_none = condition.against == Against::array || condition.against == Against::subquery;
  return may_have_none && would_hold ? makes_null(condition.first()) : makes_null(condition);
}

const Expr* NullColumns::rejects_null(const FromItem& join, const BoundStatement& bound) const {
  for (const auto& [left, right] : join.merged) {
    for (const Column* column : {left, right}) {
      if (are_null_(bound.of(*column))) return &bound.of(*column);
    }
  }
  return rejects_null(bound.of((*join.join)["quals"]));
}

}  // namespace policy
