#pragma once

#include "server/database/inspect/stored_schema.h"

namespace database {

// The facts are policy::TenantFacts, of the whole database. The catalog must outlive the section.
Section section_of_tenants(const policy::Catalog& catalog, TenantNames tenant);

}  // namespace database
