#pragma once

#include <string>
#include <vector>

#include "server/admin/relations/progress.h"
#include "server/database/connection/connection.h"

namespace admin {

// A commented catalog of the views in these schemas, and of their tables if asked.
// Throws std::runtime_error when a schema is missing or there is nothing to list.
std::string draft_catalog(database::Connection& connection, const std::vector<std::string>& schemas, bool with_tables,
                          const Progress& progress = {});

}  // namespace admin
