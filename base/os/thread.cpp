#include "base/os/thread.h"

#include "base/os/native_thread.h"

namespace os {

struct Thread::Running {
  Running(Work given, std::size_t stack_bytes)
      : work([this, given = std::move(given)] { given(stop.get_token()); }),
        join(start_native_thread(work, stack_bytes)) {}
  ~Running() {
    stop.request_stop();
    join();
  }

  std::stop_source stop;
  std::function<void()> work;
  std::function<void()> join;
};

Thread::Thread() = default;
Thread::Thread(Work work, std::size_t stack_bytes)
    : running_(std::make_unique<Running>(std::move(work), stack_bytes)) {}
Thread::Thread(Thread&&) noexcept = default;
Thread& Thread::operator=(Thread&&) noexcept = default;
Thread::~Thread() = default;

void Thread::request_stop() {
  if (running_) running_->stop.request_stop();
}

}  // namespace os
