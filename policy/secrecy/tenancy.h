// Which columns and tables say whose a row is.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "policy/catalog/catalog.h"
#include "policy/lineage/tenant_filter.h"

namespace policy {

struct TenantFacts {
  // Those that the catalog suggests, and each that a policy or a view in the database compares with the tenant, or
  // whose default it is.
  std::set<std::string> columns;
  std::set<std::string> looked_up;  // Those of them that only lead to the tenant, as order_id does.
  std::set<Name> tables;            // Those that list the tenants: such a column points at them, or their `id` is one.
  std::vector<Name> functions;      // Those that read the tenant's setting.
};

// The setting's own name, tenant_id, and each column that a `where` compares with the tenant; but not id.
std::set<std::string> tenant_columns_of(const Catalog& catalog, const std::vector<Name>& tenant_functions = {});

}  // namespace policy
