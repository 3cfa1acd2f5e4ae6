#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <stop_token>

#include "base/os/file_watch.h"
#include "server/api/live_service.h"
#include "server/cli/commands.h"

namespace cli {

// Reloads the catalog when asked to and, with --watch, when its file changes.
class Reloader {
 public:
  // Make it before the catalog is first read, so that no change is missed.
  explicit Reloader(Options options);

  // Returns when stopped. It needs a thread of its own, as a client that does not read can hold it up.
  void run(api::LiveService& live, const std::stop_token& stop);

  // From any thread; it does not block.
  void request();

 private:
  bool wait_until_due(const std::stop_token& stop);
  void reload(api::LiveService& live);

  const Options options_;
  std::optional<os::FileWatch> watch_;
  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool requested_ = false;
};

}  // namespace cli
