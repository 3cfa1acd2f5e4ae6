// The doubts for which the server refuses an entry, with what only an administrator may be told of them.

#include <fmt/core.h>

#include "server/admin/check/tenant_policy.h"
#include "server/admin/init/draft_tenant.h"

namespace admin {
namespace {

// For a table that has no tenant's column: `accounts`, when account_id says whose a row is, or its `invoice_lines`.
std::string advice_from_joins(const Inspection& inspection, const policy::View& view, const Relation& table) {
  const policy::TenantSettings& tenant = *inspection.catalog.tenant;
  for (const policy::Join* join : view.joined_from) {
    const Column* key = table.column(join->to_columns[0]);
    if (key != nullptr && join->columns.size() == 1 && inspection.tenant_columns.contains(join->columns[0])) {
      return tenant.json_key.empty() ? fmt::format(" Here that is `where: {}`.", tenant_filter(*key, tenant.setting))
                                     : "";
    }
  }
  for (const policy::Join& join : view.joins) {
    const Relation* parent = inspection.relations.find(*join.to);
    if (parent != nullptr && tenant_column(inspection, *parent) != nullptr) {
      return fmt::format(" Its rows belong to those of {}, so a `where` can find the tenant by {}.", join.to->name,
                         join.condition());
    }
  }
  return "";
}

std::string details_of(const Inspection& inspection, const policy::View& view, const policy::Name& name) {
  const std::string which = name == view.id ? "" : fmt::format(" The table is {}.", quote_name(name));
  const Relation* table = inspection.relations.find(name);
  if (table == nullptr || !inspection.catalog.tenant) return which;
  if (tenant_column(inspection, *table) != nullptr) return which + advice_on_isolating(inspection, view, *table);
  return name == view.id ? advice_from_joins(inspection, view, *table) : which;
}

}  // namespace

void check_doubts(Inspection& inspection) {
  for (const policy::View& view : inspection.catalog.views) {
    const policy::Protection* protection = inspection.reader.protection_of(view);
    if (protection == nullptr) continue;
    for (const policy::Doubt& doubt : protection->doubts) {
      // A table whose policies let every row through has OPEN_POLICY, and accepting it settles this doubt too.
      const Relation* table = doubt.table ? inspection.relations.find(*doubt.table) : nullptr;
      const bool has_open_policy =
          table != nullptr && !table->policies.empty() && inspection.known_to_leak.contains(table->id);
      if (has_open_policy && !inspection.catalog.accepts(doubt.code, view.name)) continue;
      inspection.findings.error(
          doubt.code, view.name,
          fmt::format("{}{} {}{}", doubt.message, doubt.is_accepted ? "" : " So it is not served.", doubt.remedy,
                      doubt.table ? details_of(inspection, view, *doubt.table) : ""),
          table != nullptr && table->has_row_security
              ? create_tenant_policy(inspection, *table, PolicyKind::restrictive)
              : "");
    }
  }
}

}  // namespace admin
