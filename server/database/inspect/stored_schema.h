// Reads what policy::trace_lineage needs. It prints no definition, and so locks nothing.
#pragma once

#include <set>

#include "policy/lineage/stored_schema.h"
#include "server/database/inspect/topic.h"

namespace database {

// What a lineage must know of the catalog.
struct TenantNames {
  std::string setting;            // Empty without a tenant.
  std::set<std::string> columns;  // Empty if tenants are no concern.
};

// `seed` lists objects by subject, id and way (`read` for a relation, or `function`), and takes these parameters. A
// subject has a row for each object behind it.
FactQuery query_about_schema_behind(std::string_view seed, Parameters parameters, const TenantNames& tenant);
// If so, a brief reading has left something out.
bool has_functions_or_own_types(const std::vector<Row>& rows);
policy::StoredSchema schema_in(const std::vector<Row>& rows, const TenantNames& tenant);
Stamps stamps_in(const std::vector<Row>& rows);

}  // namespace database
