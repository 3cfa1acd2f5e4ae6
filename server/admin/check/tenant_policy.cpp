#include "server/admin/check/tenant_policy.h"

#include <fmt/core.h>

#include "server/admin/init/draft_tenant.h"

namespace admin {

const Column* tenant_column(const Inspection& inspection, const Relation& table) {
  const auto says_whose = [&](const Column& column) { return inspection.tenant_columns.contains(column.name); };
  const auto found = std::ranges::find_if(table.columns, says_whose);
  return found == table.columns.end() ? nullptr : &*found;
}

std::string create_tenant_policy(const Inspection& inspection, const Relation& table, PolicyKind kind) {
  const std::optional<policy::TenantSettings>& tenant = inspection.catalog.tenant;
  if (!tenant) return {};
  const Column* column = tenant_column(inspection, table);
  if (column == nullptr) return {};
  std::string value = fmt::format("current_setting({})", policy::quote_literal(tenant->setting));
  if (!tenant->json_key.empty()) value += "::jsonb ->> " + policy::quote_literal(tenant->json_key);
  const bool restricts = kind == PolicyKind::restrictive;
  const std::string name = (restricts ? "only_own_tenant_" : "own_tenant_") + inspection.role_name;
  return fmt::format("CREATE POLICY {} ON {}{} FOR SELECT TO {} USING ({}::text = {});", policy::quote_identifier(name),
                     table.sql_name(), restricts ? " AS RESTRICTIVE" : "", inspection.role,
                     policy::quote_identifier(column->name), value);
}

std::string advice_on_isolating(const Inspection& inspection, const policy::View& view, const Relation& table) {
  const std::string policy = create_tenant_policy(inspection, table, PolicyKind::restrictive);
  if (table.has_row_security || policy.empty()) return "";
  const policy::TenantSettings& tenant = *inspection.catalog.tenant;
  std::string advice;
  if (&table == inspection.relations.find(view) && tenant.json_key.empty()) {
    advice = fmt::format(" Its entry's where must require `{}`.",
                         tenant_filter(*tenant_column(inspection, table), tenant.setting));
  }
  return advice +
         as_a_choice(
             "turns on row-level security, under which other roles keep their rows but cannot use COPY FROM or pg_dump "
             "as before",
             fmt::format("CREATE POLICY all_rows ON {0} USING (true); {1} ALTER TABLE {0} ENABLE ROW LEVEL SECURITY;",
                         table.sql_name(), policy));
}

}  // namespace admin
