#pragma once

#include <chrono>

namespace base {

// The steady clock, for code whose tests must not wait for time to pass. It differs only while a MovableTime lives.
struct Clock {
  using duration = std::chrono::steady_clock::duration;
  using time_point = std::chrono::steady_clock::time_point;

  static time_point now();

  // How long a thread that waits for `moment` may sleep: give this to wait_until, then look at the clock again.
  static time_point wake_time(time_point moment);
};

// Lets a test move the Clock of its own process forward. Make it before whatever reads the clock, and one at a time.
class MovableTime {
 public:
  MovableTime();
  MovableTime(const MovableTime&) = delete;
  MovableTime& operator=(const MovableTime&) = delete;
  ~MovableTime();

  void advance(Clock::duration step);
};

}  // namespace base
