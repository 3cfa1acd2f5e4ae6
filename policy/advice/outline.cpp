#include "policy/advice/outline.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

void add_from_item(Outline& outline, const FromItem& item) {
  if (item.join == nullptr) return outline.sources.push_back(item.source);
  outline.joins.push_back(&item);
  add_from_item(outline, *item.left);
  add_from_item(outline, *item.right);
}

void add_parts(Outline& outline, const Node& node) {
  if (node.is("ColumnRef") || node.is("A_Const")) return;
  if (node.is("SelectStmt")) {
    outline.queries.push_back(&outline.resolution.query_of(node));
    for (const FromItem* item : outline.queries.back()->from) add_from_item(outline, *item);
  } else if (node.is("A_Expr")) {
    outline.operations.push_back(&node);
  } else if (node.is("SubLink")) {
    outline.subqueries.push_back(&node);
  } else if (is_aggregate_call(node)) {
    outline.aggregates.push_back(&node);
  } else if (node.is("CaseExpr") && node["arg"]) {
    outline.switches.push_back(&node);
  } else if (node.is("BoolExpr") && node["boolop"].text() == "NOT_EXPR") {
    outline.negations.push_back(&node);
  }
  for (const Node& child : node) {
    if (child.size() > 0) add_parts(outline, child);
  }
}

std::string sketch_of_constant(const Node& constant) {
  if (constant["isnull"]) return "NULL";
  if (constant["sval"]) return quote_literal(base::abbreviate(constant["sval"].string(), 40));
  const Node& number = constant["fval"] ? constant["fval"]["fval"] : constant["ival"]["ival"];
  return number ? base::abbreviate(number.text(), 20) : "…";
}

std::string sketch_to_depth(const Node& expression, int depth) {
  const Node& node = under_casts(expression);
  if (node.is("A_Const")) return sketch_of_constant(node);
  if (node["op"].text() == "SVFOP_CURRENT_DATE") return "current_date";
  if (node.is("ColumnRef") && !ends_in_star(node)) {
    std::vector<std::string> names;
    for (const Node& field : node["fields"]) names.push_back(quote_identifier(field.string()));
    return base::join(names, ".");
  }
  if (depth > 0 && node.is("FuncCall")) {
    const Node& arguments = node["args"];
    return fmt::format("{}({}{}{})", node["funcname"].last_name(), node["agg_distinct"] ? "DISTINCT " : "",
                       arguments          ? sketch_to_depth(arguments.at(0), depth - 1)
                       : node["agg_star"] ? "*"
                                          : "",
                       arguments.size() > 1 ? ", …" : "");
  }
  if (depth == 0 || operator_of(node).empty() || !node["lexpr"]) return "…";
  const auto operand = [&](const Node& side) {
    const std::string text = sketch_to_depth(side, depth - 1);
    return operator_of(under_casts(side)).empty() || text == "…" ? text : '(' + text + ')';
  };
  return fmt::format("{} {} {}", operand(node["lexpr"]), operator_of(node), operand(node["rexpr"]));
}

}  // namespace

Outline::Outline(const Resolution& resolved) : resolution(resolved) { add_parts(*this, *resolved.root().node); }

void for_each_own_node(const Node& root, const std::function<void(const Node&)>& visit) {
  if (root.is("SelectStmt")) return;
  visit(root);
  for (const Node& child : root) {
    if (child.size() > 0) for_each_own_node(child, visit);
  }
}

const Node& under_respelling(const Node& expression) {
  const bool respells = base::is_any_of(expression["funcname"].last_name(), {"lower", "upper", "btrim"});
  return respells && expression["args"].size() == 1 ? expression["args"].at(0) : expression;
}

std::string_view operator_of(const Node& node) {
  return node.is("A_Expr") && node["kind"].text() == "AEXPR_OP" ? node["name"].last_name() : "";
}

bool is_null_literal(const Node& expression) {
  const Node& constant = under_casts(expression);
  return constant.is("A_Const") && constant["isnull"];
}

std::string sketch(const Node& expression) { return base::abbreviate(sketch_to_depth(expression, 3), 100); }

std::string spelled(const Column& column) {
  const std::string& alias = column.source->alias;
  return (alias.empty() ? "" : quote_identifier(alias) + '.') + quote_identifier(column.name);
}

}  // namespace policy
