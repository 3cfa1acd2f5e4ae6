#include "server/admin/relations/connection.h"

#include "base/text.h"
#include "server/admin/relations/locks.h"
#include "server/database/connection/pool.h"

namespace admin {

void with_connection(const database::Target& target, const std::function<void(database::Connection&)>& work) {
  using std::chrono::seconds;
  database::Pool pool(target, 1);
  try {
    pool.use({.wait_until = database::Clock::now() + seconds(40), .patience_with_locks = seconds(5)}, work);
  } catch (database::Locked& error) {
    pool.use({database::Clock::now() + seconds(40)}, [&](database::Connection& connection) {
      const Names names = read_locks(connection).names;
      if (!names.empty())
        error.message = "Another session has locked " + base::join(names, ", ", 5) + ", as a migration does.";
    });
    error.hint = "Try again when it has finished.";
    throw;
  }
}

}  // namespace admin
