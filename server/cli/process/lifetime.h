#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include "base/os/signals.h"

namespace cli {

struct Lifetime {
  bool ends_with_parent = true;
  std::chrono::milliseconds grace{500};  // For work to end after it is stopped.
};

// Gives a command a clean end on a signal. Make it on the main thread, before any other.
class Supervisor {
 public:
  using Work = std::function<void(const std::stop_token&)>;

  // `clean_up` removes what must not outlive the process. It is called where no destructor might run afterwards.
  Supervisor(const Lifetime& lifetime, std::function<void()> clean_up);

  // Both run `work` on another thread, and stop it on SIGTERM or SIGINT, or when the parent process dies.
  // If it does not stop, because a client no longer reads, the process ends without it.

  // For a command with an end of its own: SIGHUP stops it too, and being stopped is a failure. Afterwards it has
  // cleaned up, and a signal ends the process at once.
  void run(const Work& work);
  // For a server, which is meant to be stopped. `on_hangup` must not block.
  void run(const Work& work, const std::function<void()>& on_hangup);

 private:
  using Event = os::Signals::Event;

  // `stops_on` is asked about each stop and each hangup.
  void supervise(const Work& work, const std::function<bool(Event)>& stops_on);
  Event next_event(const os::Wakeup& finished) const;

  os::Signals signals_;
  Lifetime lifetime_;
  std::function<void()> clean_up_;
};

}  // namespace cli
