#pragma once

#include <atomic>

#include "server/api/live_service.h"

namespace api {

// Whether the database answers. Anyone may ask, so it is asked at most once a second, by one request. Thread-safe.
class Readiness {
 public:
  explicit Readiness(LiveService& live) : live_(live) {}

  // Never waits. Nothing, if it is time to ask the database.
  std::optional<bool> known() const;
  bool last_finding() const { return database_answers_; }
  bool find_out();

 private:
  using Clock = std::chrono::steady_clock;

  LiveService& live_;
  std::atomic<Clock::time_point> next_probe_{};  // Never, while one runs.
  std::atomic<bool> database_answers_ = false;
};

}  // namespace api
