#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <stop_token>

#include "base/os/file_watch.h"
#include "server/api/live_service.h"
#include "server/cli/commands.h"

namespace cli {

// Reloads the catalog when asked to and, with --watch, when one of its files changes.
class Reloader {
 public:
  explicit Reloader(Options options);

  // For the first load too, so that no change after it is missed.
  settings::Configuration load();

  // Returns when stopped. It needs a thread of its own, as a client that does not read can hold it up.
  void run(api::LiveService& live, const std::stop_token& stop);

  // From any thread; it does not block.
  void request();

 private:
  bool wait_until_due(const std::stop_token& stop);
  void reload(api::LiveService& live);

  const Options options_;
  std::map<std::filesystem::path, os::FileWatch> watches_;
  bool has_loaded_ = false;
  std::mutex mutex_;
  std::condition_variable_any woken_;
  bool requested_ = false;
};

}  // namespace cli
