#include <fmt/core.h>

#include "base/text.h"
#include "policy/bind/printer.h"
#include "policy/metrics/definitions.h"
#include "policy/parse/expressions.h"
#include "policy/resolve/statement.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

[[noreturn]] void refuse_formula(const std::string& problem) {
  throw Error(Code::invalid_argument, problem,
              "A formula combines metrics and numbers by operators, CASE, casts and functions such as round.");
}

const Metric& term_named(const std::string& name, const Catalog& catalog) {
  if (const Metric* metric = find_metric(catalog, name)) return *metric;
  std::vector<std::string> names;
  names.reserve(catalog.metrics.size());
  for (const Metric& metric : catalog.metrics) names.push_back(metric.name);
  const std::string meant = base::nearest(name, names);
  throw Error(Code::invalid_argument, fmt::format("There is no metric {}.", name),
              meant.empty() ? "A formula names metrics, not columns." : fmt::format("Did you mean {}?", meant));
}

bool is_plain_call(const Node& node) {
  return node.is("FuncCall") && !is_aggregate_call(node) && std::ranges::all_of(node, [](const Node& field) {
           return base::is_any_of(field.key(), {"funcname", "args", "funcformat", "location"});
         });
}

void require_arithmetic(const Expr& part) {
  using Kind = Expr::Kind;
  const Node& node = *part.node;
  if (is_aggregate_call(node)) refuse_formula("A formula is worked out after aggregating, so it has no aggregate.");
  if (node.is("A_Expr") && !part.is(Kind::call, "nullif") &&
      (operator_of(node).empty() || node["name"].size() > 1 || part.is(Kind::boolean) || part.is(Kind::opaque)))
    refuse_formula("It holds an operator that a formula cannot have.");
  const bool has_plain_type =
      part.type != "array" && std::ranges::all_of(node["typeName"]["typmods"],
                                                  [](const Node& each) { return static_cast<bool>(each["ival"]); });
  const bool is_arithmetic =
      node["isnull"] || node["ival"] || node["fval"] || node.is("A_Expr") || (part.is(Kind::choice) && !node["arg"]) ||
      (part.is(Kind::call) && (!node.is("FuncCall") || is_plain_call(node))) || (part.is(Kind::cast) && has_plain_type);
  if (!is_arithmetic) refuse_formula("It holds SQL that a formula cannot have.");
}

}  // namespace

Formula::Formula(const Metric& metric, const Catalog& catalog) : fragment_(metric.formula, catalog) {
  if (fragment_.has_subquery()) refuse_formula("A formula has no subquery.");
  for (const Node* column : fragment_.columns())
    terms_.push_back(&term_named(base::join(parts_of(*column), "."), catalog));
  sql([](const Metric& term) { return term.name; });
  if (terms_.empty()) refuse_formula("It names no metric.");
}

std::string Formula::sql(const MetricWriter& write) const {
  const Printer printer([&](const Expr& part, const Printer& rest) -> std::optional<std::string> {
    const std::vector<const Node*>& columns = fragment_.columns();
    if (const auto column = std::ranges::find(columns, part.node); column != columns.end())
      return write(*terms_[static_cast<std::size_t>(column - columns.begin())]);
    require_arithmetic(part);
    if (!base::is_any_of(part.name, {"/", "%"}) || part.operands.size() != 2) return std::nullopt;
    // Unlike a cast to numeric, the factor also suits an interval.
    return fmt::format("{}{} {} nullif({}, 0)", part.name == "/" ? "1.0 * " : "", rest.operand(part.first()), part.name,
                       rest.print(part.second()));
  });
  return printer.print(fragment_.bound());
}

}  // namespace policy
