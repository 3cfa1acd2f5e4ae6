#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <thread>

#include "server/database/connection/connect.h"

namespace database {

// A few connections, opened when first needed and lent in order of arrival. Thread-safe.
class Pool {
 public:
  struct Request {
    Clock::time_point wait_until;  // For a free connection. It moves by the time spent on opening the first.
    std::optional<Clock::duration> time_limit;  // Counts from when the connection is lent.
    std::stop_token stop;
    Clock::duration* waited = nullptr;
    std::shared_ptr<void> share;  // Kept for as long as the connection counts, which can be past the call.
    Clock::time_point deadline = Clock::time_point::max();  // Ends every wait, and does not move.
    Clock::duration patience_with_locks = std::chrono::seconds(1);
  };

  struct Usage {
    std::size_t size, open, in_use, waiting;
    std::size_t interrupted;  // Of those in use, the ones whose call has ended and whose backend has not answered.
  };

  // The last idle connection closes after `idle_limit`, and the others after a minute at most.
  Pool(Target target, std::size_t size, Clock::duration idle_limit = std::chrono::minutes(1));
  ~Pool();

  // Runs `work` on a connection, and interrupts it at the time limit or when stopped. If the connection proves to
  // have died in the pool, `work` runs again on another. Throws base::Error in place of any SqlFailure.
  // If it meets a lock, it runs again after a pause, in which others have the connection; at last, Locked is thrown.
  // A backend that works on after it was interrupted counts as in use until it stops.
  void use(const Request& request, const std::function<void(Connection&)>& work);

  Usage usage() const;

 private:
  class State;

  void use_until_locked(const Request& request, const std::function<void(Connection&)>& work);

  std::shared_ptr<State> state_;  // Shared with threads that are still connecting or closing.
  std::jthread idle_closer_;
};

}  // namespace database
