#include "server/agent/deadline.h"

#include <fmt/core.h>

#include <condition_variable>
#include <mutex>

namespace agent {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

void wait_until(steady_clock::time_point end, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, stop, end, [] { return false; });
}

}  // namespace

Deadline::Deadline(milliseconds limit, const std::stop_token& asker)
    : limit_(limit),
      end_(steady_clock::now() + limit),
      asker_(asker),
      on_asker_stop_(asker, [this] { source_.request_stop(); }),
      timer_([this](const std::stop_token& answered) {
        wait_until(end_, answered);
        source_.request_stop();
      }) {}

milliseconds Deadline::remaining() const {
  return std::max(std::chrono::ceil<milliseconds>(end_ - steady_clock::now()), milliseconds(0));
}

void Deadline::check() const {
  if (asker_.stop_requested()) throw base::Error(base::Code::cancelled, "The question was stopped.");
  if (source_.stop_requested()) {
    throw base::Error(base::Code::timeout, fmt::format("No answer came within {} ms.", limit_.count()),
                      "Try again, or ask something narrower. The limit is the catalog's model.timeout_ms.");
  }
}

void Deadline::sleep(milliseconds duration) const {
  wait_until(steady_clock::now() + duration, token());
  check();
}

}  // namespace agent
