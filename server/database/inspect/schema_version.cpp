#include "server/database/inspect/schema_version.h"

namespace database {
namespace {

// A row that is added or changed has a new xmin. A temporary table's columns are left out.
constexpr const char* select_version = R"(
SELECT concat_ws(' ', count(*), sum(xmin::text::bigint), current_setting('is_superuser')) AS version FROM (
  SELECT xmin FROM pg_class WHERE relpersistence <> 't'
  UNION ALL SELECT xmin FROM pg_attribute
            WHERE attnum > 0 AND attrelid NOT IN (SELECT oid FROM pg_class WHERE relpersistence = 't')
  UNION ALL SELECT xmin FROM pg_description UNION ALL SELECT xmin FROM pg_enum UNION ALL SELECT xmin FROM pg_namespace
  UNION ALL SELECT xmin FROM pg_auth_members) every)";

}  // namespace

Moment SchemaVersion::unchanged_since(Transaction& transaction) {
  std::unique_lock lock(mutex_);
  if (version_.empty() || last_asked_ < oldest_trusted()) {
    lock.unlock();
    const Moment asked_at = Clock::now();
    const std::string version = transaction.query(select_version).at(0).text("version");
    lock.lock();
    if (std::exchange(version_, version) != version) first_seen_ = Clock::now();
    last_asked_ = asked_at;
  }
  return std::min(first_seen_, oldest_trusted());
}

}  // namespace database
