#pragma once

#include <memory>
#include "base/os/socket.h"

struct pg_conn;

namespace database {

// Stops what one connection is doing, from any thread.
class Canceller {
 public:
  // Throws std::system_error.
  explicit Canceller(pg_conn* handle);

  // Asks the backend to stop, without waiting, and sets the wakeup.
  void cancel() const;
  // Whether a server has taken the request.
  bool was_heard() const;
  const os::Wakeup& wakeup() const { return wakeup_; }

 private:
  struct Target;

  std::shared_ptr<Target> target_;  // Shared with a request that is under way.
  os::Wakeup wakeup_;
};

// Gives cancel requests that are on their way a moment to arrive. Call it before the process ends.
void wait_for_cancel_requests();

}  // namespace database
