#pragma once

#include <functional>

#include "server/database/connection/connect.h"
#include "server/database/connection/transaction.h"

namespace admin {

// For reading the system catalogs, which on a large database takes longer than a caller's query may.
inline const database::Transaction::Guards patient{std::chrono::minutes(1)};

// Runs `work` on one connection. Throws base::Error, having logged the cause.
void with_connection(const database::Target& target, const std::function<void(database::Connection&)>& work);

}  // namespace admin
