#include "policy/validate/text_parameters.h"

#include <fmt/core.h>

#include <map>
#include <tuple>

#include "base/text.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

// What a node compares with each other; nothing if it is no comparison.
std::vector<const Node*> compared_operands(const Node& node) {
  static const base::WordList comparisons("= <> < > <= >= ~ !~ ~* !~* ~~ !~~ ~~* !~~*");
  if (node.is("A_Expr") && (comparisons.contains(node["name"].last_name()) ||
                            node["kind"].text().find("BETWEEN") != std::string_view::npos)) {
    return {&node["lexpr"], &node["rexpr"]};
  }
  if (node.is("SubLink") && node["testexpr"]) return {&node["testexpr"]};
  if (!node.is("CaseExpr") || !node["arg"]) return {};
  std::vector<const Node*> operands;
  operands.reserve(node["args"].size());
  for (const Node& branch : node["args"]) operands.push_back(&branch["expr"]);
  return operands;
}

// Looks through what passes a type on to its parts.
void add_parameters_in(const Node& operand, std::vector<const Node*>& found) {
  if (operand.is("ParamRef")) found.push_back(&operand);
  if (!base::is_any_of(operand.kind(), {"List", "RowExpr", "CoalesceExpr", "MinMaxExpr"})) return;
  for (const Node& part : operand[operand.is("List") ? "items" : "args"]) add_parameters_in(part, found);
}

std::vector<const Column*> columns_in(const Node& comparison, const Resolution& resolution) {
  std::vector<const Column*> columns;
  for_each_node(comparison, [&](const Node& node) {
    if (node.is("ColumnRef")) columns.push_back(resolution.column_of(node));
  });
  return columns;
}

}  // namespace

UntypedCopies untype_compared_text(const Statement& statement, const Resolution& resolution,
                                   const std::vector<Parameter>& parameters) {
  UntypedCopies copies;
  if (statement.parameters.empty()) return copies;
  // Comparisons that are alike share a copy, so that one in the select list still equals its twin in GROUP BY.
  std::map<std::tuple<std::size_t, std::size_t, std::vector<const Column*>>, std::size_t> numbers;
  for_each_node(*statement.select, [&](const Node& node) {
    std::vector<const Node*> uses;
    for (const Node* operand : compared_operands(node)) add_parameters_in(*operand, uses);
    if (uses.empty()) return;
    const std::vector<const Column*> columns = columns_in(node, resolution);
    for (std::size_t i = 0; i < uses.size() && !columns.empty(); ++i) {
      const auto original = static_cast<std::size_t>((*uses[i])["number"].number() - 1);
      if (parameters.at(original).type->kind != ParameterType::Kind::text) continue;
      const auto [copy, is_new] = numbers.try_emplace({original, i, columns}, parameters.size() + numbers.size() + 1);
      if (is_new) copies.originals.push_back(original);
      // $1 becomes $3/*$1*/, since the caller's text is only ever added to.
      const std::string& sql = statement.tree->sql();
      const auto start = static_cast<std::size_t>(uses[i]->location());
      copies.insertions.push_back({start, fmt::format("${}/*", copy->second)});
      copies.insertions.push_back({std::min(sql.find_first_not_of("0123456789", start + 1), sql.size()), "*/"});
    }
  });
  return copies;
}

}  // namespace policy
