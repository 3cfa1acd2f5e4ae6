#include "base/os/posix/pipe.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace os {

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw_last_error("no descriptor is free");
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Pipe make_notice_pipe() {
  Pipe ends = make_pipe();
  fcntl(ends.writer.get(), F_SETFL, O_NONBLOCK);
  return ends;
}

}  // namespace os
