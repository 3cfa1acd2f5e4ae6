// Policies that hold our role, and no other, to its tenant's rows.
#pragma once

#include "server/admin/check/inspection.h"

namespace admin {

// The column that says whose a row is, going by its name. Null if there is none.
const Column* tenant_column(const Inspection& inspection, const Relation& table);

enum class PolicyKind { permissive, restrictive };

// Empty without a tenant, or when the table has no such column.
std::string create_tenant_policy(const Inspection& inspection, const Relation& table, PolicyKind kind);

// For the end of a message: how to keep a table with no row-level security to its tenant. Empty if that is not plain.
std::string advice_on_isolating(const Inspection& inspection, const policy::View& view, const Relation& table);

}  // namespace admin
