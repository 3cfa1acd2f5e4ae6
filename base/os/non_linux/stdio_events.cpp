// Without epoll, one idle thread at a time waits for input, and the others wait on a condition.
#include "base/os/stdio_events.h"

#include <condition_variable>
#include <mutex>

#include "base/os/non_linux/stream_waits.h"
#include "base/os/thread.h"

namespace os {

struct StdioEvents::State {
  void raise(bool& flag) {
    const std::lock_guard lock(mutex);
    flag = true;
    changed.notify_one();
  }

  bool has_event() const { return is_finished || is_output_closed || has_queued_call || is_input_free; }

  Event take_event() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [this] { return has_event(); });
    const Event event = first_event();
    if (has_event()) changed.notify_one();
    return event;
  }

  Event first_event() {
    if (is_finished) return Event::finished;
    if (std::exchange(is_output_closed, false)) return Event::output_closed;
    if (std::exchange(has_queued_call, false)) return Event::queued_call;
    is_input_free = false;
    return Event::input;
  }

  Handle input = no_handle;
  std::mutex mutex;
  std::condition_variable changed;
  bool is_input_free = true;
  bool has_queued_call = false;
  bool is_output_closed = false;
  bool is_finished = false;
  Wakeup finished;
  Thread output_watcher;
};

StdioEvents::StdioEvents(Handle input, Handle output) : state_(std::make_unique<State>()) {
  state_->input = input;
  state_->output_watcher = Thread([&state = *state_, output](const std::stop_token&) {
    if (await_closed_output(output, state.finished)) state.raise(state.is_output_closed);
  });
}

StdioEvents::~StdioEvents() { state_->finished.set(); }

StdioEvents::Event StdioEvents::wait() {
  const Event event = state_->take_event();
  if (event != Event::input) return event;
  await_input(state_->input, state_->finished);
  const std::lock_guard lock(state_->mutex);
  return state_->is_finished ? Event::finished : Event::input;
}

void StdioEvents::resume_input() { state_->raise(state_->is_input_free); }

void StdioEvents::announce_queued_call() { state_->raise(state_->has_queued_call); }

void StdioEvents::finish() {
  state_->raise(state_->is_finished);
  state_->finished.set();
  interrupt_read(state_->input);
}

}  // namespace os
