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

struct StdioEvents::State {
  bool watch(int operation, Handle handle, std::uint32_t conditions, Event event) const {
    epoll_event wanted = {.events = conditions, .data = {.u32 = static_cast<std::uint32_t>(event)}};
    return epoll_ctl(epoll.get(), operation, handle, &wanted) == 0;
  }

  Descriptor epoll{epoll_create1(EPOLL_CLOEXEC), "epoll_create1"};
  // Each fires as soon as it is armed.
  Descriptor file_stand_in = always_readable();
  Descriptor queued_call = always_readable();
  Descriptor finished = always_readable();
  Handle input = no_handle;
};

StdioEvents::StdioEvents(Handle input, Handle output) : state_(std::make_unique<State>()) {
  const auto add = [this](Handle handle, std::uint32_t conditions, Event event) {
    return state_->watch(EPOLL_CTL_ADD, handle, conditions, event);
  };
  state_->input = input;
  // epoll refuses a regular file and /dev/null, which never make a reader wait.
  if (!add(input, readable_once, Event::input)) {
    state_->input = state_->file_stand_in.get();
    if (errno != EPERM || !add(state_->input, readable_once, Event::input)) throw_last_error("epoll_ctl");
  }
  if (!add(state_->queued_call.get(), disarmed, Event::queued_call) ||
      !add(state_->finished.get(), disarmed, Event::finished)) {
    throw_last_error("epoll_ctl");
  }
  // This fails for a file too, and no reader can close one of those.
  add(output, EPOLLERR | EPOLLHUP | EPOLLONESHOT, Event::output_closed);
}

StdioEvents::~StdioEvents() = default;

StdioEvents::Event StdioEvents::wait() {
  epoll_event ready = {};
  while (epoll_wait(state_->epoll.get(), &ready, 1, -1) < 0) {
    if (errno != EINTR) throw_last_error("epoll_wait");
  }
  return static_cast<Event>(ready.data.u32);
}

void StdioEvents::resume_input() { state_->watch(EPOLL_CTL_MOD, state_->input, readable_once, Event::input); }

void StdioEvents::announce_queued_call() {
  state_->watch(EPOLL_CTL_MOD, state_->queued_call.get(), readable_once, Event::queued_call);
}

void StdioEvents::finish() { state_->watch(EPOLL_CTL_MOD, state_->finished.get(), EPOLLIN, Event::finished); }

}  // namespace os
