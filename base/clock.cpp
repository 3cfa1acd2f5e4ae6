#include "base/clock.h"

#include <atomic>

namespace base {
namespace {

std::atomic<bool> is_time_movable = false;
std::atomic<Clock::duration::rep> ticks_ahead = 0;

}  // namespace

Clock::time_point Clock::now() { return std::chrono::steady_clock::now() + duration(ticks_ahead.load()); }

// Nothing wakes a sleeper when time is moved, so it looks often.
Clock::time_point Clock::wake_time(time_point moment) {
  return is_time_movable ? std::chrono::steady_clock::now() + std::chrono::milliseconds(5) : moment;
}

MovableTime::MovableTime() { is_time_movable = true; }

MovableTime::~MovableTime() {
  ticks_ahead = 0;
  is_time_movable = false;
}

void MovableTime::advance(Clock::duration step) { ticks_ahead += step.count(); }

}  // namespace base
