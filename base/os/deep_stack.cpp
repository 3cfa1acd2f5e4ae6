#include "base/os/deep_stack.h"

#include <condition_variable>
#include <mutex>

#include "base/os/thread.h"

namespace os {
namespace {

class DeepThread {
 public:
  void run(const std::function<void()>& work) {
    const std::lock_guard turn(turn_);
    std::unique_lock lock(mutex_);
    work_ = &work;
    changed_.notify_all();
    changed_.wait(lock, [this] { return work_ == nullptr; });
  }

 private:
  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [this] { return work_ != nullptr; });
      (*work_)();
      work_ = nullptr;
      changed_.notify_all();
    }
  }

  std::mutex turn_;
  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* work_ = nullptr;
  Thread thread_{[this](const std::stop_token&) { serve(); }, deep_stack_bytes};
};

}  // namespace

void run_on_deep_stack(const std::function<void()>& work) {
  static auto* const thread = new DeepThread;  // Never destroyed: it waits until the process ends.
  thread->run(work);
}

}  // namespace os
