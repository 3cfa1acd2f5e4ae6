#include <fmt/core.h>

#include <unordered_set>

#include "base/text.h"
#include "policy/advice/finders.h"
#include "policy/advice/nouns.h"
#include "policy/bind/types.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

using Kind = Expr::Kind;

bool is_division_of_integers(const Expr* call) {
  return call->is(Kind::call, "/") && is_integer(call->first().type) && is_integer(call->operands.back()->type);
}

bool holds(const Expr& expression, bool (*is_wanted)(const Node&)) { return has_node(*expression.node, is_wanted); }

class DivisionCheck {
 public:
  explicit DivisionCheck(const BoundStatement& bound) {
    for (const Expr& each : bound.expressions()) {
      if (each.is(Kind::call, "%")) moduli_.insert(each.operands.back()->column);
      if (each.node == nullptr) continue;
      for (const Expr* operand : each.operands) parents_[operand] = &each;
    }
    for (const Query* query : bound.queries()) {
      for (std::size_t i = 0; i < query->outputs.size(); ++i) names_[&bound.output(*query, i)] = query->outputs[i].name;
    }
  }

  bool loses_a_fraction(const Expr& division) const {
    static const Expr none;
    const Expr& parent = parents_.contains(&division) ? *parents_.at(&division) : none;
    return !is_meant_to_be_whole(division, parent) && is_a_ratio(division, parent);
  }

 private:
  bool is_meant_to_be_whole(const Expr& division, const Expr& parent) const {
    if (base::is_any_of(parent.name, {"floor", "trunc"}) && parent.operands.size() == 1) return true;
    if (parent.node != nullptr && parent.node->is("A_Indirection")) return true;
    if (parent.is(Kind::cast) && is_integer(parent.type)) return true;
    // As in (a + b - 1) / b, which rounds up, and (row_number - 1) / b, which makes batches.
    const Expr& dividend = division.first();
    if (dividend.is(Kind::call, "-") && dividend.operands.back()->integer() == 1) return true;
    // As in a / b * b, or beside a % b.
    const Column* divisor = division.second().column;
    return divisor != nullptr &&
           (moduli_.contains(divisor) ||
            (parent.name == "*" && std::ranges::count(parent.operands, divisor, &Expr::column) > 0));
  }

  // A constant divisor mostly makes minutes or decades, so there something else must show that a fraction was expected.
  bool is_a_ratio(const Expr& division, const Expr& parent) const {
    const auto varies = [](const Node& node) {
      return base::is_any_of(node.kind(), {"ColumnRef", "FuncCall", "SubLink"});
    };
    if (holds(division.second(), varies)) return true;
    const int dividend = division.first().integer();
    const int divisor = division.second().integer();
    if (divisor == 1) return false;
    if (dividend > 0 && dividend < divisor) return true;
    if (base::is_any_of(parent.name, {"round", "ceil", "ceiling", "trunc"}) ||
        (parent.is(Kind::cast) && base::is_any_of(parent.type, {"numeric", "real", "double precision"}))) {
      return true;
    }
    return has_any_word(name_of_output_with(division),
                        {"average", "avg", "mean", "pct", "percent", "percentage", "rate", "ratio", "share"}) &&
           holds(division.first(), is_aggregate_call);
  }

  std::string_view name_of_output_with(const Expr& part) const {
    if (parents_.contains(&part)) return name_of_output_with(*parents_.at(&part));
    return names_.contains(&part) ? names_.at(&part) : "";
  }

  std::unordered_set<const Column*> moduli_;
  std::unordered_map<const Expr*, const Expr*> parents_;
  std::unordered_map<const Expr*, std::string_view> names_;
};

}  // namespace

void find_integer_divisions(const BoundStatement& bound, Effort& effort, Warnings& warnings) {
  if (std::ranges::none_of(bound.calls(), is_division_of_integers)) return;
  const DivisionCheck check(bound);
  for (const Expr* call : bound.calls()) {
    effort.spend(Effort::steps_for_a_node);
    if (!is_division_of_integers(call) || !check.loses_a_fraction(*call)) continue;
    warnings.add(WarningCode::integer_division,
                 fmt::format("{} divides whole numbers, so the fraction is cut off. Cast before dividing, as in "
                             "a::numeric / b, or write floor(a / b) if you mean that.",
                             sketch(*call)));
  }
}

}  // namespace policy
