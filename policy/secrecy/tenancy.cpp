#include "policy/secrecy/tenancy.h"

#include "base/text.h"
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
  if (condition.is("FuncCall")) return names_tenant(condition) ? columns_named(condition["args"]) : Names();
  const std::string_view connective = condition["boolop"].text();
  Names names;
  if (connective == "AND_EXPR" || connective == "OR_EXPR") {
    for (const Node& part : condition["args"]) {
      Names own = columns_compared_by(part);
      // Rows whose tenant is NULL are everyone's, so an alternative may admit those.
      if (connective == "OR_EXPR" && own.empty() && part["nulltesttype"].text() != "IS_NULL") return {};
      names.merge(own);
    }
  } else if (base::is_any_of(condition["name"].last_name(), {"=", "@>", "<@", "&&", "?"}) &&
             base::is_any_of(condition["kind"].text(),
                             {"AEXPR_OP", "AEXPR_OP_ANY", "AEXPR_IN", "AEXPR_NOT_DISTINCT"})) {
    for (const auto& [side, other] : {std::pair("lexpr", "rexpr"), std::pair("rexpr", "lexpr")}) {
      if (under_casts(condition[side]).is("ColumnRef") && names_tenant(condition[other]) &&
          columns_named(condition[other]).empty())
        names.merge(columns_named(condition[side]));
    }
  }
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
