// Reads what policy::trace_lineage needs. It prints no definition, and so locks nothing.
#pragma once

#include <set>

#include "policy/catalog/catalog.h"
#include "policy/lineage/stored_schema.h"
#include "server/database/inspect/section.h"

namespace database {

// What a lineage must know of the catalog.
struct TenantNames {
  std::string setting;            // Empty without a tenant.
  std::set<std::string> columns;  // Empty if tenants are no concern.
  const policy::Views* views = nullptr;
  bool in_writes_too = false;  // Policies for writes are read, since they may say which columns are the tenant's.
};

// `seed` lists objects by subject, id and way (`read` for a relation, or `function`), and takes these parameters. A
// subject has a row for each object behind it.
FactQuery query_about_schema_behind(std::string_view seed, Parameters parameters, const TenantNames& tenant);
// Whether they are only ordinary tables and views, of built-in types, and any row-level security binds the role and
// lets it read. A brief reading then leaves out nothing.
bool is_plain(const std::vector<Row>& rows);
policy::StoredSchema schema_in(const std::vector<Row>& rows, const TenantNames& tenant);
// Of those that are read.
Stamps stamps_in(const std::vector<Row>& rows);

}  // namespace database
