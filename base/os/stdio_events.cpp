#include "base/os/stdio_events.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <cerrno>

namespace os {
namespace {

constexpr std::uint32_t disarmed = EPOLLONESHOT;
constexpr std::uint32_t readable_once = EPOLLIN | EPOLLONESHOT;

Descriptor always_readable() { return {eventfd(1, EFD_CLOEXEC), "eventfd"}; }

}  // namespace

StdioEvents::StdioEvents(Handle input, Handle output)
    : epoll_(epoll_create1(EPOLL_CLOEXEC), "epoll_create1"),
      file_stand_in_(always_readable()),
      queued_call_(always_readable()),
      finished_(always_readable()),
      input_(input) {
  // epoll refuses a regular file and /dev/null, which never make a reader wait.
  if (!watch(EPOLL_CTL_ADD, input_, readable_once, Event::input)) {
    input_ = file_stand_in_.get();
    if (errno != EPERM || !watch(EPOLL_CTL_ADD, input_, readable_once, Event::input)) throw_last_error("epoll_ctl");
  }
  if (!watch(EPOLL_CTL_ADD, queued_call_.get(), disarmed, Event::queued_call) ||
      !watch(EPOLL_CTL_ADD, finished_.get(), disarmed, Event::finished)) {
    throw_last_error("epoll_ctl");
  }
  // This fails for a file too, and no reader can close one of those.
  watch(EPOLL_CTL_ADD, output, EPOLLERR | EPOLLHUP | EPOLLONESHOT, Event::output_closed);
}

StdioEvents::Event StdioEvents::wait() {
  epoll_event ready = {};
  while (epoll_wait(epoll_.get(), &ready, 1, -1) < 0) {
    if (errno != EINTR) throw_last_error("epoll_wait");
  }
  return static_cast<Event>(ready.data.u32);
}

void StdioEvents::resume_input() { watch(EPOLL_CTL_MOD, input_, readable_once, Event::input); }

void StdioEvents::announce_queued_call() {
  watch(EPOLL_CTL_MOD, queued_call_.get(), readable_once, Event::queued_call);
}

void StdioEvents::finish() { watch(EPOLL_CTL_MOD, finished_.get(), EPOLLIN, Event::finished); }

bool StdioEvents::watch(int operation, Handle handle, std::uint32_t conditions, Event event) {
  epoll_event wanted = {.events = conditions, .data = {.u32 = static_cast<std::uint32_t>(event)}};
  return epoll_ctl(epoll_.get(), operation, handle, &wanted) == 0;
}

}  // namespace os
