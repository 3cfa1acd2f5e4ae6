#pragma once

#include "server/admin/init/entry.h"

namespace admin {

// For the columns that have no join yet, adds those that names and types suggest: from user_id to the key of users, and
// from a column to the one key of the same name. Where two targets are as likely, there is none.
void add_inferred_joins(const Relations& relations, std::vector<Entry>& entries);

}  // namespace admin
