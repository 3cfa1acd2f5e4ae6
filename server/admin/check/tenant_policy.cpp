#include "server/admin/check/tenant_policy.h"

#include <fmt/core.h>

namespace admin {

const Column* tenant_column(const Relation& table, const policy::TenantSettings& tenant) {
  const std::string name =
      tenant.json_key.empty() ? tenant.setting.substr(tenant.setting.rfind('.') + 1) : tenant.json_key;
  const Column* of_that_name = table.column(name);
  return of_that_name != nullptr && name != "id" ? of_that_name : table.column("tenant_id");
}

std::string create_tenant_policy(const Inspection& inspection, const Relation& table, PolicyKind kind) {
  const std::optional<policy::TenantSettings>& tenant = inspection.catalog.tenant;
  if (!tenant) return {};
  const Column* column = tenant_column(table, *tenant);
  if (column == nullptr) return {};
  std::string value = fmt::format("current_setting({})", policy::quote_literal(tenant->setting));
  if (!tenant->json_key.empty()) value += "::jsonb ->> " + policy::quote_literal(tenant->json_key);
  const bool restricts = kind == PolicyKind::restrictive;
  const std::string name = (restricts ? "only_own_tenant_" : "own_tenant_") + inspection.role_name;
  return fmt::format("CREATE POLICY {} ON {}{} FOR SELECT TO {} USING ({}::text = {});", policy::quote_identifier(name),
                     table.sql_name(), restricts ? " AS RESTRICTIVE" : "", inspection.role,
                     policy::quote_identifier(column->name), value);
}

}  // namespace admin
