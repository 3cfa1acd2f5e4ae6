#include "policy/validate/text_parameters.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <tuple>

#include "base/text.h"
#include "base/word_list.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

using Operands = std::vector<const Node*>;

bool compares(const Node& node) {
  static const base::WordList comparisons("= <> < > <= >= ~ !~ ~* !~* ~~ !~~ ~~* !~~*");
  return node.is("A_Expr") && (comparisons.contains(node["name"].last_name()) ||
                               node["kind"].text().find("BETWEEN") != std::string_view::npos);
}

bool picks_an_argument(const Node& node) { return node.is("CoalesceExpr") || node.is("MinMaxExpr"); }

void add_each(const Node& list, Operands& operands) {
  for (const Node& item : list) operands.push_back(&item);
}

Operands results_of(const Node& choice) {
  Operands results;
  for (const Node& branch : choice["args"]) results.push_back(&branch["result"]);
  if (choice["defresult"]) results.push_back(&choice["defresult"]);
  return results;
}

// The sets of a node's operands in which a literal would take the type of the others.
std::vector<Operands> operand_sets(const Node& node) {
  Operands operands;
  if (compares(node) && node["lexpr"].is("RowExpr") && node["rexpr"].is("RowExpr")) {
    std::vector<Operands> pairs(node["lexpr"]["args"].size());
    for (std::size_t i = 0; i < pairs.size(); ++i)
      pairs[i] = {&node["lexpr"]["args"].at(i), &node["rexpr"]["args"].at(i)};
    return pairs;
  }
  if (compares(node)) {
    operands = {&node["lexpr"]};
    node["rexpr"].is("List") ? add_each(node["rexpr"]["items"], operands) : operands.push_back(&node["rexpr"]);
  } else if (picks_an_argument(node)) {
    add_each(node["args"], operands);
  } else if (node.is("SubLink") && node["testexpr"]) {
    operands = {&node["testexpr"], &node["subselect"]};
  } else if (node.is("CaseExpr") && node["arg"]) {
    operands = {&node["arg"]};
    for (const Node& branch : node["args"]) operands.push_back(&branch["expr"]);
  }
  if (operands.empty()) return {};
  return {operands};
}

// Tells an expression's type where it is plain to see. Anything else counts as text, and so changes nothing.
class Types {
 public:
  explicit Types(const Resolution& resolution) : resolution_(resolution) {}

  // Of those that are no parameter or constant, if they agree.
  std::string_view shared_by(const Operands& operands) const {
    std::set<std::string_view> types;
    for (const Node* operand : operands) {
      if (!operand->is("ParamRef") && !operand->is("A_Const")) types.insert(of(*operand));
    }
    return types.size() == 1 ? *types.begin() : text;
  }

  static constexpr std::string_view text = "text";

 private:
  std::string_view of(const Node& node) const {
    if (node.is("ColumnRef")) return of(resolution_.column_of(node));
    if (node.is("TypeCast")) return node["typeName"]["names"].last_name();
    if (node.is("SelectStmt")) return of_output(resolution_.query_of(node), 0);
    if (node["subLinkType"].text() == "EXPR_SUBLINK") return of(node["subselect"]);
    if (node.is("CaseExpr")) return shared_by(results_of(node));
    if (node.is("FuncCall") && base::is_any_of(node["funcname"].last_name(), {"min", "max"}))
      return of(node["args"].at(0));
    return picks_an_argument(node) ? shared_by(operand_sets(node).at(0)) : text;
  }

  std::string_view of(const Column* column) const {
    if (column == nullptr) return text;
    if (column->facts != nullptr) return column->facts->type->base_name;
    const bool is_of_a_query = column->source != nullptr && column->source->query != nullptr;
    return is_of_a_query ? of_output(*column->source->query, column->position) : text;
  }

  std::string_view of_output(const Query& query, std::size_t position) const {
    if (query.left != nullptr || query.has_unknown_outputs || position >= query.outputs.size()) return text;
    const Output& output = query.outputs[position];
    return output.expression != nullptr ? of(*output.expression) : of(output.column);
  }

  const Resolution& resolution_;
};

}  // namespace

UntypedCopies untype_compared_text(const Statement& statement, const Resolution& resolution,
                                   const std::vector<Parameter>& parameters) {
  UntypedCopies copies;
  if (statement.parameters.empty()) return copies;
  const std::string& sql = statement.tree->sql();
  // Uses that are alike share a copy, so that an expression in the select list still equals its twin in GROUP BY.
  std::map<std::tuple<std::size_t, std::string_view, std::string_view>, std::size_t> numbers;
  const auto untype = [&](const Node& use, const Operands& operands, std::string_view symbol) {
    const auto original = static_cast<std::size_t>(use["number"].number() - 1);
    if (parameters.at(original).type->kind != ParameterType::Kind::text) return;
    const std::string_view type = Types(resolution).shared_by(operands);
    if (base::is_any_of(type, {Types::text, "varchar", "character varying"})) return;
    const auto [copy, is_new] = numbers.try_emplace({original, type, symbol}, parameters.size() + numbers.size() + 1);
    if (is_new) copies.originals.push_back(original);
    // $1 becomes $3/*$1*/, since the caller's text is only ever added to.
    const auto start = static_cast<std::size_t>(use.location());
    copies.insertions.push_back({start, fmt::format("${}/*", copy->second)});
    copies.insertions.push_back({std::min(sql.find_first_not_of("0123456789", start + 1), sql.size()), "*/"});
  };
  for_each_node(*statement.select, [&](const Node& node) {
    for (const Operands& operands : operand_sets(node)) {
      for (const Node* operand : operands) {
        if (operand->is("ParamRef")) untype(*operand, operands, node["name"].last_name());
      }
    }
  });
  return copies;
}

}  // namespace policy
