#include "policy/parse/expressions.h"

#include <map>

#include "base/text.h"
#include "policy/builtins/allowlists.h"

namespace policy {

void for_each_node(const Node& root, const std::function<void(const Node&)>& visit) {
  if (!root.kind().empty()) visit(root);
  for (const Node& child : root) {
    if (child.size() > 0) for_each_node(child, visit);
  }
}

bool has_node(const Node& root, const std::function<bool(const Node&)>& holds) {
  if (!root.kind().empty() && holds(root)) return true;
  return std::ranges::any_of(root, [&](const Node& child) { return child.size() > 0 && has_node(child, holds); });
}

bool names_column(const Node& root, const std::set<std::string>& names) {
  return has_node(root, [&](const Node& node) {
    return node.is("ColumnRef") && names.contains(std::string(node["fields"].last_name()));
  });
}

Name name_in(const Node& parts) {
  Name name{.name = std::string(parts.last_name())};
  // With a database in front, the schema reads "database.schema" and matches nothing that is allowed.
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) name.schema.append(i > 0 ? "." : "").append(parts.at(i).string());
  return name;
}

NameParts parts_of(const Node& column) {
  NameParts parts;
  for (const Node& field : column["fields"]) parts.emplace_back(field.string());
  return parts;
}

std::string spelling_of(const Node& column) {
  NameParts parts = parts_of(column);
  for (std::string& part : parts) part = quote_identifier(part);
  return base::join(parts, ".");
}

std::vector<const Node*> conjuncts(const Node& condition) {
  if (!condition) return {};
  if (condition["boolop"].text() != "AND_EXPR") return {&condition};
  std::vector<const Node*> parts;
  for (const Node& argument : condition["args"]) base::append(parts, conjuncts(argument));
  return parts;
}

const Node& without_casts(const Node& expression) {
  const Node& type = expression["typeName"];
  const bool keeps_values =
      expression.is("TypeCast") && !type["typmods"] &&
      base::is_any_of(type["names"].last_name(), {"text", "varchar", "int8", "int4", "numeric", "uuid"});
  return keeps_values ? without_casts(expression["arg"]) : expression;
}

const Node& under_casts(const Node& expression) {
  return expression.is("TypeCast") ? under_casts(expression["arg"]) : expression;
}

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

bool is_arithmetic(const Node& node) { return base::is_any_of(operator_of(node), {"+", "-", "*", "/", "%"}); }

std::string_view mirrored(std::string_view symbol) {
  static const std::map<std::string_view, std::string_view> mirror{{"<", ">"}, {">", "<"}, {"<=", ">="}, {">=", "<="}};
  return mirror.contains(symbol) ? mirror.at(symbol) : symbol;
}

std::string literal_in(const Node& constant) {
  if (constant["isnull"]) return "NULL";
  if (constant["boolval"]) return constant["boolval"]["boolval"] ? "true" : "false";
  if (constant["sval"]) return quote_literal(constant["sval"].string());
  return constant["ival"] ? std::to_string(constant["ival"]["ival"].number())
                          : std::string(constant["fval"]["fval"].text());
}

bool are_alike(const Node& a, const Node& b) {
  return a.key() == "location" || (a.kind() == b.kind() && a.text() == b.text() && std::ranges::equal(a, b, are_alike));
}

bool ends_in_star(const Node& node) {
  return (node.is("ColumnRef") ? node["fields"] : node["indirection"]).back().is("A_Star");
}

bool is_aggregate_call(const Node& node) {
  return node.is("FuncCall") && builtin_aggregates().contains(node["funcname"].last_name());
}

}  // namespace policy
