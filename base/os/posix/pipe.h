#pragma once

#include "base/os/descriptor.h"

namespace os {

struct Pipe {
  Descriptor reader;
  Descriptor writer;
};

// Both ends close on exec. Throws std::system_error.
Pipe make_pipe();

// For a pipe whose writer must never wait: a write to it fails when it is full.
Pipe make_notice_pipe();

}  // namespace os
