#pragma once

#include <chrono>
#include <deque>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "base/error.h"

namespace service {

// Admits at most so many calls from one actor in any 60 seconds. Refused calls do not count. Thread-safe.
class RateLimit {
 public:
  using Clock = std::chrono::steady_clock;

  // 0 is no limit.
  explicit RateLimit(std::size_t calls_per_minute) : calls_per_minute_(calls_per_minute) {}

  // Counts the call, or else returns how long to wait.
  std::optional<std::chrono::seconds> admit(const std::string& actor, Clock::time_point now = Clock::now());
  base::Error refusal(std::chrono::seconds wait) const;

 private:
  void forget_quiet_actors(Clock::time_point now);

  const std::size_t calls_per_minute_;
  std::mutex mutex_;
  std::unordered_map<std::string, std::deque<Clock::time_point>> expiries_;  // When each admitted call stops counting.
  Clock::time_point next_sweep_;
};

}  // namespace service
