#include <fmt/core.h>

#include "base/text.h"
#include "policy/metrics/definitions.h"
#include "policy/parse/expressions.h"
#include "policy/validate/statement.h"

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

}  // namespace

Formula::Formula(const Metric& metric, const Catalog& catalog) : fragment_(metric.formula, catalog) {
  if (fragment_.has_subquery()) refuse_formula("A formula has no subquery.");
  for (const Node* column : fragment_.columns())
    terms_.push_back(&term_named(base::join(parts_of(*column), "."), catalog));
  sql([](const Metric& term) { return term.name; });
  if (terms_.empty()) refuse_formula("It names no metric.");
}

std::string Formula::sql_of(const Node& node, const MetricWriter& write) const {
  const std::vector<const Node*>& columns = fragment_.columns();
  if (const auto column = std::ranges::find(columns, &node); column != columns.end())
    return write(*terms_[static_cast<std::size_t>(column - columns.begin())]);
  if (node["isnull"]) return "NULL";
  if (std::string number = number_in(node); !number.empty()) return number;
  if (node.is("A_Expr")) return operation(node, write);
  if (node.is("CaseExpr") && !node["arg"]) return choice(node, write);
  if (node.is("CoalesceExpr")) return "coalesce" + list(node["args"], write);
  if (node.is("MinMaxExpr"))
    return (node["op"].text() == "IS_LEAST" ? "least" : "greatest") + list(node["args"], write);
  if (is_plain_call(node)) return quote_name(name_in(node["funcname"])) + list(node["args"], write);
  if (const Node& type = node["typeName"]; node.is("TypeCast") && !type["arrayBounds"]) {
    return fmt::format("{}::{}{}", operand(node["arg"], write), quote_name(name_in(type["names"])),
                       type["typmods"] ? list(type["typmods"], write) : "");
  }
  refuse_formula(is_aggregate_call(node) ? "A formula is worked out after aggregating, so it has no aggregate."
                                         : "It holds SQL that a formula cannot have.");
}

std::string Formula::operand(const Node& node, const MetricWriter& write) const {
  const std::string sql = sql_of(node, write);
  return node["kind"].text() == "AEXPR_OP" || sql.starts_with('-') ? '(' + sql + ')' : sql;
}

std::string Formula::list(const Node& items, const MetricWriter& write) const {
  std::vector<std::string> written;
  for (const Node& item : items) written.push_back(sql_of(item, write));
  return '(' + base::join(written) + ')';
}

std::string Formula::operation(const Node& node, const MetricWriter& write) const {
  const Node& left = node["lexpr"];
  const Node& right = node["rexpr"];
  if (node["kind"].text() == "AEXPR_NULLIF")
    return fmt::format("nullif({}, {})", sql_of(left, write), sql_of(right, write));
  if (node["kind"].text() != "AEXPR_OP" || node["name"].size() > 1)
    refuse_formula("It holds an operator that a formula cannot have.");
  const std::string_view op = node["name"].last_name();
  if (!left) return fmt::format("{} {}", op, operand(right, write));
  // Unlike a cast to numeric, the factor also suits an interval.
  if (op == "/") return fmt::format("1.0 * {} / nullif({}, 0)", operand(left, write), sql_of(right, write));
  if (op == "%") return fmt::format("{} % nullif({}, 0)", operand(left, write), sql_of(right, write));
  return fmt::format("{} {} {}", operand(left, write), op, operand(right, write));
}

std::string Formula::choice(const Node& node, const MetricWriter& write) const {
  std::string sql = "CASE";
  for (const Node& when : node["args"])
    sql += fmt::format(" WHEN {} THEN {}", sql_of(when["expr"], write), sql_of(when["result"], write));
  return sql + (node["defresult"] ? " ELSE " + sql_of(node["defresult"], write) : "") + " END";
}

}  // namespace policy
