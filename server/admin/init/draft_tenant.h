#pragma once

#include <optional>
#include <string>

#include "server/admin/relations/relations.h"

namespace admin {

struct DraftTenant {
  Names settings;  // Each custom setting that the policies read. There is a tenant if they agree on one.
  std::string json_key;
  Names other_keys;                // Those that they also take from it.
  const Column* column = nullptr;  // With no row-level security at all: one that several tables name as a tenant's.
  // If there may be tenants, and no one setting names them: the columns that likely do.
  std::optional<Names> undecided;
};

// `is_expected` says that the caller has been given a tenant.
DraftTenant find_tenant(database::Connection& connection, const Relations& relations, bool is_expected);

// A value for `where` that keeps to the tenant, and can use the column's index.
std::string tenant_filter(const Column& column, const std::string& setting);

}  // namespace admin
