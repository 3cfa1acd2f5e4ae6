#include "policy/lineage/tenant_filter.h"

#include "base/text.h"
#include "policy/lineage/ties.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

using Names = std::set<std::string>;

Names columns_named(const Node& expression) {
  Names names;
  for_each_own_node(expression, [&](const Node& node) {
    if (node.is("ColumnRef")) names.emplace(node["fields"].last_name());
  });
  return names;
}

// Those of the outer query that a subquery's WHERE may equate with its own.
Names columns_correlated_by(const Node& select) {
  std::set<std::string_view> own_tables;
  for_each_node(select["fromClause"], [&](const Node& node) {
    if (node.is("RangeVar")) own_tables.insert((node["alias"] ? node["alias"]["aliasname"] : node["relname"]).text());
  });
  Names names;
  for (const Node* part : conjuncts(select["whereClause"])) {
    const std::array sides{&under_casts((*part)["lexpr"]), &under_casts((*part)["rexpr"])};
    if (operator_of(*part) != "=" || !sides[0]->is("ColumnRef") || !sides[1]->is("ColumnRef")) continue;
    for (const Node* side : sides) {
      const NameParts parts = parts_of(*side);
      if (parts.size() == 1 || !own_tables.contains(parts[parts.size() - 2])) names.insert(parts.back());
    }
  }
  return names;
}

bool calls_any(const Node& expression, const std::vector<Name>& functions) {
  return has_node(expression, [&](const Node& node) {
    const auto is_called = [&](const Name& function) { return name_in(node["funcname"]).may_mean(function); };
    return node.is("FuncCall") && std::ranges::any_of(functions, is_called);
  });
}

}  // namespace

bool TenantFilter::names_tenant(const Node& expression) const {
  const auto is_its_name = [&](const Node& node) { return node.is("A_Const") && node["sval"].string() == setting; };
  return !setting.empty() && (has_node(expression, is_its_name) || calls_any(expression, functions));
}

bool TenantFilter::calls_a_lookup(const Node& expression) const { return calls_any(expression, lookups); }

Names TenantFilter::columns_compared_by(const Node& condition) const {
  Names names;
  for_each_node(condition, [&](const Node& node) {
    if (node.is("FuncCall") && names_tenant(node)) names.merge(columns_named(node["args"]));
    if (node.is("SubLink") && names_tenant(node)) {
      names.merge(columns_named(node["testexpr"]));
      names.merge(columns_correlated_by(node["subselect"]));
    }
    const std::string_view symbol = node["name"].last_name();
    if (!node.is("A_Expr") || (symbol != "=" && !is_containment(symbol)) || !names_tenant(node)) return;
    const Names own = columns_named(node);
    if (own.size() == 1 && (under_casts(node["lexpr"]).is("ColumnRef") || under_casts(node["rexpr"]).is("ColumnRef")))
      names.insert(*own.begin());
  });
  return names;
}

std::optional<std::string> TenantFilter::column_equated_by(const Node& condition) const {
  const bool is_comparison =
      base::is_any_of(condition["kind"].text(), {"AEXPR_OP", "AEXPR_OP_ANY", "AEXPR_IN"}) &&
      condition["name"].last_name() == "=" &&
      !has_node(condition, [](const Node& node) { return node.is("RangeVar") || is_arithmetic(node); });
  int columns = 0;
  for_each_node(condition, [&](const Node& node) { columns += node.is("ColumnRef") ? 1 : 0; });
  const Names names = is_comparison && columns == 1 ? columns_compared_by(condition) : Names();
  return names.empty() ? std::nullopt : std::optional(*names.begin());
}

}  // namespace policy
