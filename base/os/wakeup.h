#pragma once

#include "base/os/descriptor.h"

namespace os {

// Lets one thread end another's wait for a socket, a pipe or a signal. Once set, it stays set.
class Wakeup {
 public:
  // Throws std::system_error.
  Wakeup();

  void set() const;
  Handle handle() const { return event_.get(); }

 private:
  Descriptor event_;
  Descriptor setter_;  // Where the event is a pipe, its other end.
};

}  // namespace os
