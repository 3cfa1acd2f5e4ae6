#pragma once

#include <mutex>
#include <string>

#include "server/database/connection/transaction.h"
#include "server/database/inspect/fresh.h"

namespace database {

// Notices any change to the names, comments, values and grants of a whole database, in one query. Thread-safe.
class SchemaVersion {
 public:
  // Asks only if it has not just done so. Never later than oldest_trusted().
  Moment unchanged_since(Transaction& transaction);

 private:
  std::mutex mutex_;
  std::string version_;
  Moment first_seen_;
  Moment last_asked_;
};

}  // namespace database
