#pragma once

#include <string>

#include "server/admin/relations/relations.h"

namespace admin {

struct DraftTenant {
  Names settings;  // Each custom setting that the policies read. There is a tenant if they agree on one.
  std::string json_key;
  Names other_keys;  // Those that they also take from it.
};

DraftTenant find_tenant(database::Connection& connection, const Relations& relations);

}  // namespace admin
