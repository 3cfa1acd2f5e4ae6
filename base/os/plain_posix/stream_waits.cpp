#include "base/os/non_linux/stream_waits.h"

#include <poll.h>

#include <array>
#include <cerrno>

namespace os {
namespace {

short await_either(pollfd stream, const Wakeup& wakeup) {
  std::array<pollfd, 2> events{{stream, {wakeup.handle(), POLLIN, 0}}};
  while (poll(events.data(), events.size(), -1) < 0 && errno == EINTR) {
  }
  return events[0].revents;
}

}  // namespace

void await_input(Handle input, const Wakeup& wakeup) { await_either({input, POLLIN, 0}, wakeup); }

void interrupt_read(Handle) {}

// macOS reports a hangup only if it is asked for.
bool await_closed_output(Handle output, const Wakeup& wakeup) {
  return (await_either({output, POLLHUP, 0}, wakeup) & (POLLERR | POLLHUP)) != 0;
}

}  // namespace os
