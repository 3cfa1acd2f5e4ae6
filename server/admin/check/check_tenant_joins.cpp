// A table with no tenant column and no row-level security counts as shared. Its joins can tell that it is not.

#include <fmt/core.h>

#include "server/admin/check/tenant_policy.h"
#include "server/admin/init/draft_tenant.h"
#include "server/admin/relations/rule_needs.h"

namespace admin {
namespace {

// A `where` that looks into another table, as it must to find the row's tenant.
bool looks_up_its_rows(const Inspection& inspection, const policy::View& view) {
  return !view.where.empty() && !named_by_rules(view, inspection.relations).empty();
}

bool has_a_tenant_filter(const Inspection& inspection, const policy::View& view) {
  return view.where.find(inspection.catalog.tenant->setting) != std::string::npos;
}

// Null unless the view is a table that nothing keeps to a tenant. One with a tenant column is tried on its rows.
const Relation* shared_table(const Inspection& inspection, const policy::View& view) {
  const Relation* table = inspection.relations.find(view);
  const bool is_shared = table != nullptr && !table->is_view() && !table->has_row_security && !view.bypasses_rls &&
                         tenant_column(inspection, *table) == nullptr && !has_a_tenant_filter(inspection, view) &&
                         !looks_up_its_rows(inspection, view);
  return is_shared ? table : nullptr;
}

bool has_tenants(const Inspection& inspection, const policy::View& view) {
  const Relation* table = inspection.relations.find(view);
  return table != nullptr && !view.bypasses_rls &&
         (tenant_column(inspection, *table) != nullptr || has_a_tenant_filter(inspection, view));
}

// As `accounts` is, when account_id says whose a row is.
std::string advice_for_tenants(const Inspection& inspection, const policy::View& view, const Relation& table) {
  const policy::TenantSettings& tenant = *inspection.catalog.tenant;
  for (const policy::Join* join : view.joined_from) {
    const Relation* from = inspection.relations.find(*join->from);
    const Column* column = from == nullptr ? nullptr : tenant_column(inspection, *from);
    const Column* key = table.column(join->to_columns[0]);
    if (column == nullptr || key == nullptr || join->columns != Names{column->name}) continue;
    return "it lists the tenants. Give it a policy" +
           (tenant.json_key.empty() ? fmt::format(" or `where: {}`", tenant_filter(*key, tenant.setting)) : "");
  }
  return "";
}

std::string advice_for_children(const Inspection& inspection, const policy::View& view) {
  for (const policy::Join& join : view.joins) {
    if (!has_tenants(inspection, *join.to)) continue;
    return fmt::format("its rows belong to those of {}. Give it a policy, or a `where` that finds the tenant by {}",
                       join.to->name, join.condition());
  }
  return "";
}

}  // namespace

void check_tenant_joins(Inspection& inspection) {
  if (!inspection.catalog.tenant) return;
  for (const policy::View& view : inspection.catalog.views) {
    const Relation* table = shared_table(inspection, view);
    if (table == nullptr) continue;
    std::string advice = advice_for_tenants(inspection, view, *table);
    if (advice.empty()) advice = advice_for_children(inspection, view);
    if (advice.empty()) continue;
    inspection.findings.warning(
        "NO_TENANT_FILTER", view.name,
        fmt::format("Every tenant sees all of {}, though {}; if it is meant for all, `bypasses_rls: true`.", view.name,
                    advice));
  }
}

}  // namespace admin
