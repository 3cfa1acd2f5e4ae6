#pragma once

#include "server/admin/init/entry.h"

namespace admin {

// Gives the entries their joins to each other, by foreign keys. Those of a table are carried up to the views that show
// its columns. The entries must then stay where they are.
void add_declared_joins(const Relations& relations, std::vector<Entry>& entries);

}  // namespace admin
