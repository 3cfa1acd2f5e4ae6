#pragma once

#include "base/os/descriptor.h"

namespace os {

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

// Its writer never waits: a write fails when it is full. Both ends close on exec. Throws std::system_error.
Pipe make_notice_pipe();

}  // namespace os
