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

// Of those that are no parameter or constant, if they agree. Anything else counts as text, and so changes nothing.
std::string_view type_shared_by(const std::vector<const Expr*>& operands) {
  std::set<std::string_view> types;
  for (const Expr* operand : operands) {
    if (!operand->is(Expr::Kind::parameter) && !operand->is(Expr::Kind::constant)) types.insert(operand->type);
  }
  return types.size() == 1 && !types.begin()->empty() ? *types.begin() : "text";
}

// Among its operands, a literal would take the type of the others.
bool unifies_types(const Expr& expression) {
  return expression.is(Expr::Kind::comparison) ||
         base::is_any_of(expression.name, {"coalesce", "greatest", "least", "nullif"});
}

}  // namespace

UntypedCopies untype_compared_text(const Statement& statement, const BoundStatement& bound,
                                   const std::vector<Parameter>& parameters) {
  UntypedCopies copies;
  const std::string& sql = statement.tree->sql();
  // Uses that are alike share a copy, so that an expression in the select list still equals its twin in GROUP BY.
  std::map<std::tuple<std::size_t, std::string_view, std::string_view>, std::size_t> numbers;
  const auto untype = [&](const Node& use, const Expr& among) {
    const auto original = static_cast<std::size_t>(use["number"].number() - 1);
    if (parameters.at(original).type->kind != ParameterType::Kind::text) return;
    const std::string_view type = type_shared_by(among.operands);
    if (type == "text") return;
    const auto [copy, is_new] =
        numbers.try_emplace({original, type, among.name}, parameters.size() + numbers.size() + 1);
    if (is_new) copies.originals.push_back(original);
    // $1 becomes $3/*$1*/, since the caller's text is only ever added to.
    const auto start = static_cast<std::size_t>(use.location());
    copies.insertions.push_back(insertion(start, fmt::format("${}/*", copy->second)));
    copies.insertions.push_back(insertion(std::min(sql.find_first_not_of("0123456789", start + 1), sql.size()), "*/"));
  };
  std::set<const Expr*> done;  // BETWEEN and CASE compare one operand several times.
  for (const Expr& each : bound.expressions()) {
    for (const Expr* operand : each.operands) {
      if (operand->is(Expr::Kind::parameter) && unifies_types(each) && done.insert(operand).second)
        untype(*operand->node, each);
    }
  }
  return copies;
}

}  // namespace policy
