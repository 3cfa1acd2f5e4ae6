#include <fmt/core.h>

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/metrics/definitions.h"
#include "policy/parse/expressions.h"
#include "policy/resolve/statement.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

bool is_built_in_aggregate(const Node& node) {
  return is_aggregate_call(node) || node.is("JsonArrayAgg") || node.is("JsonObjectAgg");
}

bool has_built_in_aggregate(const Node& node) {
  return !node.is("SelectStmt") && (is_built_in_aggregate(node) || std::ranges::any_of(node, has_built_in_aggregate));
}

[[noreturn]] void refuse_aggregate(const std::string& problem) {
  throw Error(Code::invalid_argument, problem, "A metric is an aggregate over its view, such as sum(total).");
}

// Returns whether it has an aggregate.
bool require_aggregated(const Node& node, bool is_inside) {
  if (node.is("TypeName")) return false;
  if (node.is("SelectStmt") || node.is("ColumnRef")) {
    if (is_inside) return false;
    refuse_aggregate((node.is("ColumnRef") ? base::join(parts_of(node), ".") : "A subquery") +
                     " stands outside any aggregate.");
  }
  if (node["over"]) refuse_aggregate("A window function gives a value for each row.");
  if (is_inside && is_built_in_aggregate(node)) refuse_aggregate("One aggregate stands inside another.");
  const bool is_allowed_call = node.is("FuncCall") && !is_builtin(name_in(node["funcname"]), builtin_functions());
  const bool aggregates =
      is_built_in_aggregate(node) || node["agg_within_group"] || (is_allowed_call && !has_built_in_aggregate(node));
  bool has_one = aggregates;
  for (const Node& child : node) has_one |= require_aggregated(child, is_inside || aggregates);
  return has_one;
}

// Whether its type is sure to have max().
bool has_a_maximum(const Expr& value) {
  if (!value.is(Expr::Kind::call)) return false;
  if (base::is_any_of(value.name, {"coalesce", "+", "-", "*", "/"})) return has_a_maximum(value.first());
  return base::is_any_of(value.name,
                         {"avg", "count", "max", "min", "percentile_cont", "round", "stddev", "sum", "variance"});
}

// The type json has no order at all. Nor may what SQL/JSON syntax gives.
bool is_plain_json(const Expr& value) { return value.type == "json" || value.node->kind().starts_with("Json"); }

}  // namespace

Aggregate::Aggregate(const Metric& metric, const Catalog& catalog)
    : view_(metric.view), fragment_(metric.sql, catalog), is_built_in_(has_built_in_aggregate(fragment_.root())) {
  if (!require_aggregated(fragment_.root(), false)) refuse_aggregate("It has no aggregate.");
  for (const Node* column : fragment_.columns()) {
    const NameParts parts = parts_of(*column);
    const bool is_own = parts.size() == 1 || (parts.size() == 2 && parts[0] == view_->id.name) ||
                        (parts.size() == 3 && Name{parts[0], parts[1]} == view_->id);
    if (!is_own || !view_->shows(parts.back()))
      refuse_aggregate(fmt::format("{} is not a column that {} shows.", base::join(parts, "."), view_->name));
  }
}

std::string Aggregate::sql() const {
  return fragment_.sql([&](const Node& column) {
    return quote_name({view_->id.name, std::string(column["fields"].last_name())});
  });
}

std::string Aggregate::picked_from(const std::string& column) const {
  const Expr& value = fragment_.bound();
  if (value.under_casts().is(Expr::Kind::call, "count")) return fmt::format("coalesce(max({}), 0)", column);
  if (has_a_maximum(value)) return fmt::format("max({})", column);
  if (is_plain_json(value)) return fmt::format("(array_agg({0}) FILTER (WHERE {0} IS NOT NULL))[1]", column);
  return fmt::format("mode() WITHIN GROUP (ORDER BY {})", column);
}

}  // namespace policy
