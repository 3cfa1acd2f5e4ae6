#include "policy/secrecy/tenancy.h"

#include "policy/lineage/ties.h"
#include "policy/parse/expressions.h"
#include "policy/rewrite/rules.h"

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

}  // namespace

bool TenantFilter::names_tenant(const Node& expression) const {
  return !setting.empty() && has_node(expression, [&](const Node& node) {
    const auto is_called = [&](const Name& function) { return name_in(node["funcname"]).may_mean(function); };
    return (node.is("A_Const") && node["sval"].string() == setting) ||
           (node.is("FuncCall") && std::ranges::any_of(functions, is_called));
  });
}

Names TenantFilter::columns_compared_by(const Node& condition) const {
  Names names;
  for_each_node(condition, [&](const Node& node) {
    if (node.is("FuncCall") && names_tenant(node)) names.merge(columns_named(node["args"]));
    const std::string_view symbol = node["name"].last_name();
    if (!node.is("A_Expr") || (symbol != "=" && !is_containment(symbol)) || !names_tenant(node)) return;
    const Names own = columns_named(node);
    if (own.size() == 1 && (under_casts(node["lexpr"]).is("ColumnRef") || under_casts(node["rexpr"]).is("ColumnRef")))
      names.insert(*own.begin());
  });
  return names;
}

Names tenant_columns_of(const Catalog& catalog, const std::vector<Name>& tenant_functions) {
  if (!catalog.tenant && !catalog.undecided_tenant) return {};
  Names names{"tenant_id"};
  if (catalog.undecided_tenant) names.insert(catalog.undecided_tenant->begin(), catalog.undecided_tenant->end());
  if (!catalog.tenant) return names;
  const std::string& setting = catalog.tenant->setting;
  names.insert(catalog.tenant->json_key.empty() ? setting.substr(setting.rfind('.') + 1) : catalog.tenant->json_key);
  const TenantFilter filter{setting, tenant_functions};
  for (const View& view : catalog.views) names.merge(filter.columns_compared_by(where_of(view)));
  names.erase("id");
  return names;
}

}  // namespace policy
