#include "server/service/alerts.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/log.h"

namespace service {
namespace {

using namespace std::chrono_literals;

constexpr auto long_wait = 500ms;

// A model that fixes its query fails a few times first, and that should wake nobody.
constexpr std::size_t least_failures = 10;

}  // namespace

void Alerts::observe(std::optional<base::Code> error, Clock::duration pool_wait, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (pool_wait >= long_wait && now >= next_wait_warning_) {
    next_wait_warning_ = now + 1min;
    base::log_warning("long pool wait: a call waited {} ms for a database connection", pool_wait / 1ms);
  }

  if (error == base::Code::cancelled) return;
  if (now >= minute_.end) minute_ = {.end = now + 1min};
  ++minute_.calls;
  if (!error) return;
  ++minute_.failures;
  ++minute_.failures_by_code[*error];
  if (minute_.failures >= least_failures && 4 * minute_.failures >= minute_.calls && now >= next_error_warning_) {
    next_error_warning_ = now + 1min;
    warn_of_errors();
  }
}

void Alerts::observe_cost_refusal(const std::string& actor, Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  if (now >= hour_ends_) {
    hour_ends_ = now + 1h;
    cost_refusals_by_actor_.clear();
  }
  const std::size_t refusals = ++cost_refusals_by_actor_[actor];
  if (refusals < least_failures || now < next_cost_warning_) return;
  next_cost_warning_ = now + 1min;
  base::log_warning(
      "repeated cost refusals: {} got COST_EXCEEDED {} times within an hour on views that hide rows, and may "
      "be probing their statistics",
      base::compact(base::Json(actor)), refusals);
}

void Alerts::warn_of_errors() const {
  std::string codes;
  for (const auto& [code, count] : minute_.failures_by_code) {
    codes += fmt::format("{}{} {}", codes.empty() ? "" : ", ", count, name_of(code));
  }
  base::log_warning("high error rate: {} of {} calls failed within a minute ({})", minute_.failures, minute_.calls,
                    codes);
}

}  // namespace service
