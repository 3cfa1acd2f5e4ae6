#include "policy/bind/printer.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

using Kind = Expr::Kind;

bool is_operation(const Expr& expression) {
  return expression.is_operator || expression.against == Expr::Against::value;
}

std::string type_in(const Node& cast) {
  std::vector<std::string> modifiers;
  for (const Node& modifier : cast["typeName"]["typmods"]) modifiers.push_back(literal_in(modifier));
  return quote_name(name_in(cast["typeName"]["names"])) + (modifiers.empty() ? "" : '(' + base::join(modifiers) + ')');
}

std::string sketch_to_depth(const Expr& whole, int depth) {
  const Expr& expression = whole.under_casts();
  if (expression.node == nullptr) return expression.column != nullptr ? quote_identifier(expression.column->name) : "…";
  const Node& node = *expression.node;
  if (node["sval"]) return quote_literal(base::abbreviate(expression.string(), 40));
  if (expression.is(Kind::constant)) return base::abbreviate(literal_in(node), 20);
  if (node["op"].text() == "SVFOP_CURRENT_DATE") return "current_date";
  if (depth > 0 && node.is("FuncCall")) {
    const std::string first = node["agg_star"] ? "*"
                              : node["args"]   ? sketch_to_depth(expression.first(), depth - 1)
                                               : "";
    return fmt::format("{}({}{}{})", expression.name, node["agg_distinct"] ? "DISTINCT " : "", first,
                       expression.operands.size() > 1 ? ", …" : "");
  }
  if (expression.is(Kind::column) ? ends_in_star(node) : depth == 0 || !is_operation(expression)) return "…";
  return Printer([&](const Expr& part, const Printer&) {
           return &part != &expression ? std::optional(sketch_to_depth(part, depth - 1)) : std::nullopt;
         })
      .print(expression);
}

}  // namespace

std::string Printer::print(const Expr& expression) const {
  if (std::optional<std::string> text = instead_(expression, *this)) return std::move(*text);
  const Node& node = *expression.node;
  if (expression.is(Kind::constant)) return literal_in(node);
  if (expression.is(Kind::cast)) return operand(expression.first()) + "::" + type_in(node);
  if (expression.is(Kind::choice)) return choice(expression);
  if (is_operation(expression)) return operation(expression);
  if (expression.is(Kind::column)) return spelling_of(node);
  std::vector<std::string> parts;
  for (const Expr* argument : expression.operands) parts.push_back(print(*argument));
  return fmt::format("{}({})", node.is("FuncCall") ? quote_name(name_in(node["funcname"])) : expression.name,
                     base::join(parts));
}

std::string Printer::operand(const Expr& expression) const {
  const std::string sql = print(expression);

  return (is_operation(expression.under_casts()) && sql != "…") || sql.starts_with('-') ? '(' + sql + ')' : sql;
}

std::string Printer::operation(const Expr& expression) const {
  if (expression.operands.size() == 1) return fmt::format("{} {}", expression.name, operand(expression.first()));
  const bool is_inequality = expression.is_negated && expression.name == "=";
  const std::string_view symbol = expression.is_null_safe
                                      ? (is_inequality ? "IS DISTINCT FROM" : "IS NOT DISTINCT FROM")
                                  : is_inequality ? "<>"
                                                  : expression.name;
  return fmt::format("{}{} {} {}", expression.is_negated && !is_inequality ? "NOT " : "", operand(expression.first()),
                     symbol, operand(expression.second()));
}

std::string Printer::choice(const Expr& expression) const {
  const std::vector<const Expr*>& parts = expression.operands;
  std::string sql = "CASE";
  for (std::size_t i = 0; i + 1 < parts.size(); i += 2)
    sql += fmt::format(" WHEN {} THEN {}", print(*parts[i]), print(*parts[i + 1]));
  return sql + (parts.size() % 2 == 1 ? " ELSE " + print(*parts.back()) : "") + " END";
}

std::string sketch(const Expr& expression) { return base::abbreviate(sketch_to_depth(expression, 3), 100); }

std::string spelled(const Column& column) {
  const std::string& alias = column.source->alias;
  return (alias.empty() ? "" : quote_identifier(alias) + '.') + quote_identifier(column.name);
}

}  // namespace policy
