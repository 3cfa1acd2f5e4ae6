// Which columns and tables say whose a row is.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "policy/catalog/catalog.h"
#include "policy/lineage/lineage.h"
#include "policy/lineage/tenant_filter.h"

namespace policy {

struct TenantFacts {
  // Those that the catalog suggests, and each that a policy or a view in the database compares with the tenant, or
  // whose default it is.
  TenantColumns columns;
  std::set<Name> tables;       // Those that list the tenants: such a column points at them, or their `id` is one.
  std::set<Name> tied_tables;  // A view ties them to the tenant, or calls a value of theirs as a tenant's column.
  // The names, with their words run together, of the tables whose own names or columns' names suggest tenants' rows.
  std::set<std::string> owned_tables;
  TenantFilter filter;
  std::vector<Switch> switches;  // As TenantReaders has them.
  bool are_any = false;  // The catalog says that there are tenants, or a policy, a view or a column's name suggests it.

  bool has_tenants_rows(const std::string& table) const;
};

struct TableOutline {
  std::string name;
  std::set<std::string> columns;  // Those that may say whose a row is.
};

// What the catalog alone says: the setting's own name, tenant_id, and each column but id that a `where` or `sql`
// compares with the tenant.
std::set<std::string> tenant_columns_of(const Catalog& catalog);

TenantFacts tenant_facts_of(const Catalog& catalog, TenantReaders readers);
void add_owned_tables(const Catalog& catalog, const std::vector<TableOutline>& tables, TenantFacts& facts);

}  // namespace policy
