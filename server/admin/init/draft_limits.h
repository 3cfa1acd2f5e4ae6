#pragma once

#include <string>

#include "server/admin/relations/relations.h"

namespace admin {

// The lines of `limits` that let one statement read the largest of these tables. Empty if the defaults do.
std::string limits_for_size(database::Connection& connection, const Relations& relations);

}  // namespace admin
