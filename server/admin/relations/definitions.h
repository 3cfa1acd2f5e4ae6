// Reads the SQL that PostgreSQL prints for views, constraints and policies. Of SQL newer than our parser, nothing is
// said.
#pragma once

#include <string>

#include "policy/secrecy/tenancy.h"
#include "server/admin/relations/relations.h"

namespace admin {

// Gives each view the origins and values of its columns, and the key that its definition proves.
void trace_views(Relations& relations);

// Whether a view has a WHERE on its own rows.
bool filters_rows(const Relation& view);

// The values of a CHECK such as `status IN ('a', 'b')`; none for any other condition.
Names values_listed_by(const std::string& condition);

// Of a condition that a person wrote as `status IN ('a', 'b')`, the column and the texts; else nothing.
std::pair<std::string, Names> texts_listed_by(const std::string& condition);

bool is_always_true(const std::string& condition);

// The columns that any part of the condition compares with the tenant.
std::set<std::string> columns_compared_with(const std::string& condition, const policy::TenantFilter& tenant);

}  // namespace admin
