#pragma once

#include <chrono>
#include <cstdint>
#include "base/os/wakeup.h"

namespace os {

// Turns SIGTERM, SIGINT and SIGHUP into events that one thread waits for. Make it on the main thread, before any other.
// On Windows, Ctrl+C, Ctrl+Break and the closing of the console are each a stop, and nothing is a hangup.
class Signals {
 public:
  enum class Event { none, stop, hangup, woken };

  // Throws std::system_error.
  Signals();

  // A signal comes before `wakeup`.
  Event wait(const Wakeup& wakeup, std::chrono::milliseconds longest) const;

  // Whether the process that started this one has ended since this was made.
  bool parent_has_ended() const;

  // From now on, a signal ends the process at once. Call it on the main thread.
  static void give_back();

 private:
  Descriptor signals_;
  std::int64_t parent_;  // Its id, or on Windows a handle.
};

// For a thread that may start before Signals is made, and would otherwise be given a signal and end the process.
void keep_signals_from_this_thread();

}  // namespace os
