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
  // Bytes from the server, and as many to pass on in their place.
  struct Rewrite {
    std::string from, to;
  };

  explicit Proxy(const Database& db, Rewrite rewrite = {}, int server_port = 5432);

  const std::string& url() const { return url_; }

  // Like a broken network: connections still open and none closes, but no byte gets through.
  void fall_silent() { is_silent_ = true; }
  void resume() { is_silent_ = false; }
  // Like a firewall that has dropped them: those that are open now stay silent, and new ones work.
  void forget_connections() { is_to_forget_ = true; }

  // How often, since this was last asked, a client has asked for answers. Connecting does not count.
  int take_round_trips();

 private:
  void relay(const std::stop_token& stop);

  std::string url_;
  Rewrite rewrite_;
  int server_port_;
  os::Descriptor listener_;
  std::atomic<int> round_trips_ = 0;
  std::atomic<int> passes_ = 0;  // Of the relay's loop.
  std::atomic<bool> is_silent_ = false;
  std::atomic<bool> is_to_forget_ = false;
  std::jthread thread_;
};

}  // namespace test
