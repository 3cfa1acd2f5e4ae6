#include "policy/lineage/moved_conditions.h"

#include <algorithm>

#include "base/text.h"
#include "policy/lineage/tracer.h"

namespace policy {
namespace {

// A condition can split a group whose values are equal and yet differ, and by random() count the rows that a UNION
// merges. Only a collation that a user made can take different texts for equal.
bool has_loose_groups(const StoredNode& query) {
  const bool has_own_collation = query.contains([](const StoredNode& node) {
    return std::ranges::any_of(node.children, [](const StoredNode& field) {
      return (field.key.ends_with("collid") || field.key == "collOid") && field.number() >= first_user_oid;
    });
  });
  return query.contains([&](const StoredNode& node) {
    const auto is_loose = [&](const StoredNode& key) {
      return has_own_collation || !base::contains(exact_equality_ids, key["eqop"].number());
    };
    return node["groupClauses"] ||
           std::ranges::any_of(std::array{"groupClause", "distinctClause", "partitionClause"}, [&](const char* clause) {
             return std::ranges::any_of(node[clause].children, is_loose);
           });
  });
}

// As `salary > 100000 AS is_high` does. The estimate for it tells which salaries lie next to that number.
bool shows_a_comparison(const StoredNode& query) {
  return query.contains(
      [](const StoredNode& node) { return has_comparison(node["targetList"]) || has_comparison(node["groupexprs"]); });
}

// Outside any subquery. A whole row counts as several.
int count_columns(const StoredNode& node) {
  if (node.kind == "VAR") return node["varattno"].number() == 0 ? 2 : 1;
  int count = 0;
  for (const StoredNode& child : node.children) count += child.kind == "QUERY" ? 0 : count_columns(child);
  return count;
}

}  // namespace

// The planner makes no estimate from what lies within these. It may put a function's body in the place of a call, and
// a result in the place of its CASE.
bool has_comparison(const StoredNode& node) {
  if (base::is_any_of(node.kind, {"AGGREF", "QUERY", "WINDOWFUNC"})) return false;
  if (node.kind == "CASEWHEN") return has_comparison(node["result"]);
  const Oid type = node["funcresulttype"].number();
  const bool may_call_a_test = type == boolean_type_id ||
                               (node["funcid"].number() >= first_user_oid && !base::contains(everyday_type_ids, type));
  return (node["opno"] && node["opresulttype"].number() == boolean_type_id) ||
         base::is_any_of(node.kind, {"ROWCOMPAREEXPR", "SCALARARRAYOPEXPR"}) ||
         (may_call_a_test && names_a_column(node)) || std::ranges::any_of(node.children, has_comparison);
}

bool yields_to_conditions(const StoredNode& query) { return has_loose_groups(query) || shows_a_comparison(query); }

// Of two equal numerics at different scales, a group or max gives either. A sum of floats is rounded as it goes.
bool depends_on_order(const StoredNode& query) {
  const auto is_unsteady = [](const StoredNode& node) {
    if (node.kind != "AGGREF") return false;
    const Oid type = node["aggtype"].number();
    const bool is_exact =
        type == boolean_type_id || base::contains(integer_type_ids, type) || base::contains(time_type_ids, type);
    const Oid id = node["aggfnoid"].number();
    return !(is_exact && id < first_recent_oid) && !base::contains(steady_aggregate_ids, id);
  };
  return query["hasDistinctOn"].is_true() || query["hasWindowFuncs"].is_true() ||
         ((query["groupClause"] || query["distinctClause"] || query["hasAggs"].is_true() || query["setOperations"]) &&
          (query.contains(is_unsteady) || has_loose_groups(query)));
}

bool compares_columns(const StoredNode& condition) {
  return condition.kind == "BOOLEXPR" ? std::ranges::any_of(condition["args"].children, compares_columns)
                                      : count_columns(condition) > 1;
}

}  // namespace policy
