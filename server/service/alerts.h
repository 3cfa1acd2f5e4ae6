#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "base/error.h"

namespace service {

// Logs the warnings that a person can alert on, "long pool wait", "high error rate" and "repeated cost refusals", each
// at most once a minute. Thread-safe.
class Alerts {
 public:
  using Clock = std::chrono::steady_clock;

  // Takes the outcome of one call.
  void observe(std::optional<base::Code> error, Clock::duration pool_wait, Clock::time_point now = Clock::now());
  // Takes a COST_EXCEEDED where rows are hidden. Each such refusal tells its caller one bit about the statistics.
  void observe_cost_refusal(const std::string& actor, Clock::time_point now = Clock::now());

 private:
  // What has happened since the current minute began.
  struct Minute {
    Clock::time_point end;
    std::size_t calls = 0;
    std::size_t failures = 0;
    std::map<base::Code, std::size_t> failures_by_code;
  };

  void warn_of_errors() const;

  std::mutex mutex_;
  Minute minute_;
  Clock::time_point next_wait_warning_;
  Clock::time_point next_error_warning_;
  Clock::time_point next_cost_warning_;
  Clock::time_point hour_ends_;
  std::map<std::string, std::size_t> cost_refusals_by_actor_;  // In this hour.
};

}  // namespace service
