#pragma once

#include <atomic>
#include <string>
#include <thread>

#include "base/os/descriptor.h"
#include "tests/support/database.h"

namespace test {

// Stands between the program and a test's database, on a Unix socket in that database's folder.
class Proxy {
 public:
  explicit Proxy(const Database& db);

  const std::string& url() const { return url_; }

  // Like a broken network: connections still open and none closes, but no byte gets through.
  void fall_silent() { is_silent_ = true; }
  void resume() { is_silent_ = false; }

 private:
  void relay(const std::stop_token& stop) const;

  std::string url_;
  os::Descriptor listener_;
  std::atomic<bool> is_silent_ = false;
  std::jthread thread_;
};

}  // namespace test
