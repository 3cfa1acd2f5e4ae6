#include "server/admin/check/tenant_policy.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/relations/definitions.h"

namespace admin {

Names tenant_columns_of(const policy::Catalog& catalog, const Relations& relations) {
  if (!catalog.tenant) return {};
  const std::string& setting = catalog.tenant->setting;
  const std::string& json_key = catalog.tenant->json_key;
  Names names{json_key.empty() ? setting.substr(setting.rfind('.') + 1) : json_key, "tenant_id"};
  const auto learn_from = [&](const std::string& condition) {
    if (condition.find(setting) == std::string::npos) return;
    for (std::string& name : columns_equal_to_setting(condition, setting)) base::add_once(names, std::move(name));
  };
  for (const policy::View& view : catalog.views) learn_from(view.where);
  for (const auto& [id, relation] : relations.by_id) {
    for (const Policy& policy : relation.policies) learn_from(policy.condition);
  }
  std::erase(names, "id");
  return names;
}

const Column* tenant_column(const Inspection& inspection, const Relation& table) {
  for (const std::string& name : inspection.tenant_columns) {
    if (const Column* column = table.column(name)) return column;
  }
  return nullptr;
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

}  // namespace admin
