#pragma once

#include <mutex>

#include "server/api/live_service.h"

namespace api {

// Whether the databases answer. Anyone may ask, so they are asked at most once a second, by one request. Thread-safe.
class Readiness {
 public:
  struct Finding {
    bool any_answers = false;
    std::vector<std::string> silent;  // The names of the others.
  };

  explicit Readiness(LiveService& live) : live_(live) {}

  // Never waits. Nothing, if it is time to ask.
  std::optional<Finding> known() const;
  Finding last_finding() const;
  Finding find_out();

 private:
  using Clock = std::chrono::steady_clock;

  LiveService& live_;
  mutable std::mutex mutex_;
  Clock::time_point next_probe_;  // Never, while one runs.
  Finding last_;
};

}  // namespace api
