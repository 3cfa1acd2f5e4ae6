#include "server/admin/relations/connection.h"

#include "server/database/connection/pool.h"

namespace admin {

void with_connection(const database::Target& target, const std::function<void(database::Connection&)>& work) {
  database::Pool(target, 1).use({.wait_until = database::Clock::now() + std::chrono::seconds(40)}, work);
}

}  // namespace admin
