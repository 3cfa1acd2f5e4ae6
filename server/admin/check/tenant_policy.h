// Policies that hold our role, and no other, to its tenant's rows.
#pragma once

#include "server/admin/check/inspection.h"

namespace admin {

// The setting's own name, tenant_id, and each column that a policy or a `where` equates with the tenant; but not id.
Names tenant_columns_of(const policy::Catalog& catalog, const Relations& relations);

// The column that says whose a row is, going by its name. Null if there is none.
const Column* tenant_column(const Inspection& inspection, const Relation& table);

enum class PolicyKind { permissive, restrictive };

// Empty without a tenant, or when the table has no such column.
std::string create_tenant_policy(const Inspection& inspection, const Relation& table, PolicyKind kind);

}  // namespace admin
