#include "server/service/rate_limit.h"

#include <fmt/core.h>

namespace service {
namespace {

constexpr std::chrono::minutes window{1};

}  // namespace

std::optional<std::chrono::seconds> RateLimit::admit(const std::string& actor, Clock::time_point now) {
  if (calls_per_minute_ == 0) return std::nullopt;
  const std::lock_guard lock(mutex_);
  forget_quiet_actors(now);
  std::deque<Clock::time_point>& expiries = expiries_[actor];
  while (!expiries.empty() && expiries.front() <= now) expiries.pop_front();
  if (expiries.size() < calls_per_minute_) {
    expiries.push_back(now + window);
    return std::nullopt;
  }
  return std::chrono::ceil<std::chrono::seconds>(expiries.front() - now);
}

base::Error RateLimit::refusal(std::chrono::seconds wait) const {
  return {base::Code::busy, fmt::format("The limit on calls is {} a minute.", calls_per_minute_),
          fmt::format("Try again in {} second{}.", wait.count(), wait.count() == 1 ? "" : "s")};
}

void RateLimit::forget_quiet_actors(Clock::time_point now) {
  if (now < next_sweep_) return;
  next_sweep_ = now + window;
  std::erase_if(expiries_, [&](const auto& actor) { return actor.second.back() <= now; });
}

}  // namespace service
