#include "base/os/posix/pipe.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace os {

Pipe make_notice_pipe() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw_last_error("no descriptor is free");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  fcntl(ends[1], F_SETFL, O_NONBLOCK);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace os
