#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "base/os/thread.h"
#include "server/api/signing_key.h"
#include "server/settings/settings.h"

namespace api {

// The issuer's keys, fetched on a thread of their own and kept through any outage. Thread-safe.
class Issuer {
 public:
  using Keys = std::shared_ptr<const std::vector<SigningKey>>;

  // The most requests that wait in `fresher_keys` at once.
  static constexpr std::size_t max_waiting = 64;

  explicit Issuer(settings::Http settings);

  // Null until a fetch has succeeded.
  Keys keys() const;
  // The same, after a short wait for a new fetch, unless one was asked for a moment ago.
  Keys fresher_keys();

  // The origins that a page must reach to sign in: the issuer's, and its token endpoint's once that is known.
  std::vector<std::string> origins() const;

 private:
  void keep_fresh(const std::stop_token& stop);
  // Reads the issuer's metadata. Notes its token endpoint, and returns the URL of its keys.
  std::string discover(const std::stop_token& stop);
  void discover_for_the_page(const std::stop_token& stop);

  const settings::Http settings_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  Keys keys_;
  std::string token_origin_;
  bool is_fetching_ = true;
  std::size_t waiting_ = 0;
  std::chrono::steady_clock::time_point next_wish_;
  os::Thread fetcher_;
};

}  // namespace api
