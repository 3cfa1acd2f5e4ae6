#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <thread>

#include "base/error.h"

namespace agent {

// The one time limit over a question. Its token stops at the limit, or when the asker stops.
class Deadline {
 public:
  Deadline(std::chrono::milliseconds limit, const std::stop_token& asker);

  std::stop_token token() const { return source_.get_token(); }
  std::chrono::milliseconds remaining() const;

  // These throw TIMEOUT or CANCELLED once the token has stopped.
  void check() const;
  void sleep(std::chrono::milliseconds duration) const;

 private:
  std::chrono::milliseconds limit_;
  std::chrono::steady_clock::time_point end_;
  std::stop_token asker_;
  std::stop_source source_;
  std::stop_callback<std::function<void()>> on_asker_stop_;
  std::jthread timer_;
};

}  // namespace agent
