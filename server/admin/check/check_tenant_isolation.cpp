// Tries each view with no tenant and with one that does not exist. Either must give an error, or no tenant's rows.

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/check/inspection.h"
#include "server/database/connection/failure.h"
#include "server/database/connection/transaction.h"

namespace admin {
namespace {

struct Probe {
  const policy::View* view;
  const Relation* table;
  std::string sql;
};

// The column that says whose a row is, by its name.
const Column* tenant_column(const Relation& table, const policy::TenantSettings& tenant) {
  const Column* like_setting = table.column(tenant.setting.substr(tenant.setting.rfind('.') + 1));
  return like_setting != nullptr && like_setting->name != "id" ? like_setting : table.column("tenant_id");
}

// A view can have rows that are no tenant's, such as a count, so a probe looks for a value from a tenant's table.
void add_probes(const Inspection& inspection, const policy::View& view, const Relation& root,
                std::vector<Probe>& probes) {
  const policy::TenantSettings& tenant = *inspection.catalog.tenant;
  if (view.bypasses_rls && root.definition.find(tenant.setting) == std::string::npos) return;
  walk_behind(inspection.relations, root, [&](const Relation& table, const Id& reader) {
    if (table.is_view() || (!table.has_row_security && tenant_column(table, tenant) == nullptr)) return true;
    const auto shown = std::ranges::find_if(
        root.columns, [&](const Column& column) { return column.readable && column.origin.table == table.id; });
    if (shown != root.columns.end()) {
      probes.push_back({&view, &table,
                        fmt::format("SELECT FROM {} WHERE {} IS NOT NULL LIMIT 1", view.name,
                                    policy::quote_identifier(shown->name))});
    } else if (reader == inspection.relations.role && table.has_row_security) {
      probes.push_back({&view, &table, fmt::format("SELECT FROM {} LIMIT 1", table.sql_name())});
    }
    return true;
  });
}

std::string tenant_policy_for(const Inspection& inspection, const Relation& table) {
  const policy::TenantSettings& tenant = *inspection.catalog.tenant;
  const Column* column = tenant_column(table, tenant);
  if (column == nullptr) return {};
  const std::string condition =
      fmt::format("USING ({}::text = current_setting({}))", policy::quote_identifier(column->name),
                  policy::quote_literal(tenant.setting));
  if (table.has_row_security)
    return fmt::format("CREATE POLICY only_own_tenant ON {} AS RESTRICTIVE FOR SELECT TO {} {};", table.sql_name(),
                       inspection.role, condition);
  return fmt::format("ALTER TABLE {0} ENABLE ROW LEVEL SECURITY; CREATE POLICY own_tenant ON {0} {1};",
                     table.sql_name(), condition);
}

// Returns the probes that ended in an error.
std::vector<Probe> try_as(Inspection& inspection, const std::string& tenant, const std::vector<Probe>& probes) {
  const policy::Catalog& catalog = inspection.catalog;
  database::Transaction transaction(inspection.connection,
                                    {.timeout = catalog.limits.query_timeout,
                                     .tenant_setting = tenant.empty() ? "" : catalog.tenant->setting,
                                     .tenant = catalog.tenant->value_for(tenant)});
  transaction.query("SAVEPOINT probe");
  std::vector<Probe> failed;
  for (const Probe& probe : probes) {
    try {
      if (!transaction.query(probe.sql).empty()) {
        inspection.findings.error("TENANT_LEAK", probe.view->name,
                                  fmt::format("{} shows rows of {} to a caller who is not their tenant.",
                                              probe.view->name, probe.table->sql_name()),
                                  tenant_policy_for(inspection, *probe.table));
      }
    } catch (const database::SqlFailure& failure) {
      if (failure.lost_connection()) throw;
      if (failure.sqlstate == "57014")
        inspection.findings.warning(
            "TENANT_UNPROVEN", probe.view->name,
            probe.view->name + " could not be tried under another tenant within the time limit.");
      failed.push_back(probe);
    }
    transaction.query("ROLLBACK TO probe");
  }
  return failed;
}

}  // namespace

void check_tenant_isolation(Inspection& inspection) {
  if (!inspection.catalog.tenant || inspection.bypasses_row_security) return;
  // A leak whose cause is known already has the better fix.
  const auto is_explained = [&](const Probe& probe) {
    return inspection.known_to_leak.contains(inspection.relations.find(*probe.view)->id) ||
           inspection.known_to_leak.contains(probe.table->id);
  };
  std::vector<Probe> probes;
  for (const policy::View& view : inspection.catalog.views) {
    if (const Relation* root = inspection.relations.find(view)) add_probes(inspection, view, *root, probes);
  }
  std::erase_if(probes, is_explained);
  try_as(inspection, "", probes);
  for (const std::string& tenant : made_up_tenants) probes = try_as(inspection, tenant, probes);
}

}  // namespace admin
