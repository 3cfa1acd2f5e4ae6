#include "policy/secrecy/tenancy.h"

#include "base/text.h"
#include "policy/parse/expressions.h"
#include "policy/rewrite/rules.h"

namespace policy {
namespace {

using Names = std::set<std::string>;

// Outside its subqueries.
void add_columns_named(const Node& expression, Names& names) {
  if (expression.is("ColumnRef")) names.emplace(expression["fields"].last_name());
  if (expression.is("SubLink")) return;
  for (const Node& child : expression) add_columns_named(child, names);
}

Names columns_named(const Node& expression) {
  Names names;
  add_columns_named(expression, names);
  return names;
}

}  // namespace

bool TenantFilter::names_tenant(const Node& expression) const {
  return has_node(expression, [&](const Node& node) {
    const auto is_called = [&](const Name& function) { return name_in(node["funcname"]).may_mean(function); };
    return (node.is("A_Const") && node["sval"].string() == setting_) ||
           (node.is("FuncCall") && std::ranges::any_of(functions_, is_called));
  });
}

Names TenantFilter::columns_tied_by(const Node& condition) const { return columns_of(condition, true); }

Names TenantFilter::columns_compared_by(const Node& condition) const { return columns_of(condition, false); }

Names TenantFilter::columns_of(const Node& condition, bool through_subqueries) const {
  const std::string_view connective = condition["boolop"].text();
  if (connective == "OR_EXPR") return columns_of_alternatives(condition["args"], through_subqueries);
  if (condition.is("SubLink")) return through_subqueries ? columns_of_subquery(condition) : Names();
  if (condition.is("FuncCall")) return names_tenant(condition) ? columns_named(condition["args"]) : Names();
  Names names;
  if (connective == "AND_EXPR") {
    for (const Node& part : condition["args"]) names.merge(columns_of(part, through_subqueries));
  } else if (base::is_any_of(condition["name"].last_name(), {"=", "@>", "<@", "&&", "?"}) &&
             base::is_any_of(condition["kind"].text(),
                             {"AEXPR_OP", "AEXPR_OP_ANY", "AEXPR_IN", "AEXPR_NOT_DISTINCT"})) {
    for (const auto& [side, other] : {std::pair("lexpr", "rexpr"), std::pair("rexpr", "lexpr")}) {
      const bool is_wanted = through_subqueries || under_casts(condition[side]).is("ColumnRef");
      if (is_wanted && names_tenant(condition[other]) && columns_named(condition[other]).empty()) {
        names.merge(columns_named(condition[side]));
      }
    }
  }
  return names;
}

// Rows whose tenant is NULL are everyone's, so an alternative may admit those.
Names TenantFilter::columns_of_alternatives(const Node& alternatives, bool through_subqueries) const {
  Names names;
  Names null_columns;
  for (const Node& alternative : alternatives) {
    Names own = columns_of(alternative, through_subqueries);
    if (alternative["nulltesttype"].text() == "IS_NULL") {
      add_columns_named(alternative, null_columns);
    } else if (own.empty()) {
      return {};
    }
    names.merge(own);
  }
  return std::ranges::includes(names, null_columns) ? names : Names();
}

// Without the tenant's name, only the id of an isolated relation says whose a row is.
Names TenantFilter::columns_of_subquery(const Node& link) const {
  const Node& select = link["subselect"];
  const bool is_deliberate = names_tenant(select);
  if (!is_deliberate && !(is_isolated_ && has_node(select["fromClause"], is_isolated_))) return {};
  const auto identifies = [&](const Node& inner) { return is_deliberate || columns_named(inner) == Names{"id"}; };
  const std::string_view type = link["subLinkType"].text();
  if (type == "ANY_SUBLINK" && base::is_any_of(link["operName"].last_name(), {"", "="})) {
    return identifies(select["targetList"]) ? columns_named(link["testexpr"]) : Names();
  }
  Names names;
  if (type != "EXISTS_SUBLINK") return names;
  const auto is_inner = [&](const Node& value) {
    const Node& fields = under_casts(value)["fields"];
    return fields.size() > 1 && has_node(select["fromClause"], [&](const Node& item) {
             return (item["alias"] ? item["alias"]["aliasname"] : item["relname"]).text() ==
                    fields.at(fields.size() - 2).string();
           });
  };
  for (const Node* part : conjuncts(select["whereClause"])) {
    for (const auto& [left, right] : equated(*part)) {
      if (columns_named(*left).empty() || columns_named(*right).empty()) continue;
      if (identifies(*left) && !is_inner(*right)) add_columns_named(*right, names);
      if (identifies(*right) && !is_inner(*left)) add_columns_named(*left, names);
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
  const TenantFilter filter(setting, tenant_functions);
  for (const View& view : catalog.views) names.merge(filter.columns_compared_by(where_of(view)));
  names.erase("id");
  return names;
}

}  // namespace policy
