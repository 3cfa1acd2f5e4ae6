#pragma once

#include <future>
#include <mutex>

#include "base/os/thread.h"
#include "server/database/connection/pool.h"
#include "server/database/inspect/schema_cache.h"

namespace service {

// Reads the facts of the catalog's views while a model is still choosing among them, so that its first statement
// takes one round trip. It does so once, and a failure is left for a real call to report. Thread-safe.
class ReadAhead {
 public:
  ReadAhead(const policy::Catalog& catalog, database::Pool& pool, database::SchemaCache& facts)
      : catalog_(catalog), pool_(pool), facts_(facts) {}

  void start();
  // The patience counts from the start, so a database that is slow or down delays only the first call, and briefly.
  void await(std::chrono::milliseconds patience = std::chrono::milliseconds(400));

 private:
  void read(const std::stop_token& stop);

  const policy::Catalog& catalog_;
  database::Pool& pool_;
  database::SchemaCache& facts_;
  std::once_flag once_;
  std::chrono::steady_clock::time_point started_at_;
  std::promise<void> finish_;
  const std::shared_future<void> finished_ = finish_.get_future().share();
  os::Thread thread_;
};

}  // namespace service
