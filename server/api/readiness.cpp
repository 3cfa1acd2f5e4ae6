#include "server/api/readiness.h"

namespace api {

std::optional<bool> Readiness::known() const {
  // A busy server is ready, and a probe would only queue behind its calls.
  const database::Pool::Usage pool = live_.current()->pool_usage();
  if (pool.in_use > pool.interrupted && pool.in_use == pool.open) return true;
  if (pool.interrupted == pool.size) return false;
  if (Clock::now() < next_probe_.load()) return last_finding();
  return std::nullopt;
}

bool Readiness::find_out() {
  if (const std::optional<bool> answer = known()) return *answer;
  Clock::time_point due = next_probe_;
  if (Clock::now() >= due && next_probe_.compare_exchange_strong(due, Clock::time_point::max())) {
    database_answers_ = live_.current()->is_ready();
    next_probe_ = Clock::now() + std::chrono::seconds(1);
  }
  return last_finding();
}

}  // namespace api
