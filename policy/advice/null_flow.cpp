#include "policy/advice/null_flow.h"

#include "base/text.h"
#include "base/word_list.h"
#include "policy/advice/outline.h"

namespace policy {
namespace {

bool is_strict_call(const Node& node) {
  static const base::WordList names(R"(
    abs age btrim ceil char_length date date_part date_trunc extract floor left length lower ltrim position replace right
    round rtrim split_part starts_with strpos substr substring timezone to_char trunc upper)");
  return node.is("FuncCall") && names.contains(node["funcname"].last_name());
}

}  // namespace

const Column* NullFlow::makes_null(const Node& expression) const {
  effort_.spend(Effort::steps_for_a_node);
  const Node& node = under_casts(expression);
  if (node.is("ColumnRef")) {
    const Column* column = resolution_.column_of(node);
    return column != nullptr && are_null_(*column) ? column : nullptr;
  }
  if (node.is("SubLink")) return node["subLinkType"].text() == "ANY_SUBLINK" ? makes_null(node["testexpr"]) : nullptr;
  if (is_strict_call(node) || node["boolop"].text() == "NOT_EXPR") {
    for (const Node& argument : node["args"]) {
      if (const Column* column = makes_null(argument)) return column;
    }
  }
  const std::string_view kind = node["kind"].text();
  // An array that is joined to NULL stays as it is.
  if (!node.is("A_Expr") || kind.ends_with("DISTINCT") || operator_of(node) == "||") return nullptr;
  if (const Column* column = makes_null(node["lexpr"])) return column;
  return base::is_any_of(kind, {"AEXPR_OP", "AEXPR_LIKE", "AEXPR_ILIKE"}) ? makes_null(node["rexpr"]) : nullptr;
}

const Column* NullFlow::fails(const Node& condition) const {
  if (condition["nulltesttype"].text() == "IS_NOT_NULL" ||
      base::is_any_of(condition["booltesttype"].text(), {"IS_TRUE", "IS_FALSE"})) {
    return makes_null(condition["arg"]);
  }
  const std::string_view connective = condition["boolop"].text();
  if (const Node& negated = condition["args"].at(0);
      connective == "NOT_EXPR" && negated["nulltesttype"].text() == "IS_NULL") {
    return makes_null(negated["arg"]);
  }
  if (connective == "AND_EXPR" || connective == "OR_EXPR") {
    const Column* column = nullptr;
    for (const Node& part : condition["args"]) {
      column = fails(part);
      // One part that fails settles an AND, and one that may hold settles an OR.
      if ((column != nullptr) == (connective == "AND_EXPR")) break;
    }
    return column;
  }
  if (condition["kind"].text() == "AEXPR_BETWEEN") {
    for (const Node& bound : condition["rexpr"]["items"]) {
      if (const Column* column = makes_null(bound)) return column;
    }
  }
  return makes_null(condition);
}

const Column* NullFlow::fails(const FromItem& join) const {
  effort_.spend(join.merged.size() * Effort::steps_for_a_node);
  for (const auto& [left, right] : join.merged) {
    if (are_null_(*left)) return left;
    if (are_null_(*right)) return right;
  }
  return fails((*join.join)["quals"]);
}

bool is_optional(const FromItem& join, const FromItem& side) {
  return base::is_any_of((*join.join)["jointype"].text(),
                         {"JOIN_FULL", &side == join.right ? "JOIN_LEFT" : "JOIN_RIGHT"});
}

bool is_inner(const FromItem& join) { return (*join.join)["jointype"].text() == "JOIN_INNER"; }

}  // namespace policy
