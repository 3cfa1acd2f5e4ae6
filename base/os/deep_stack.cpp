#include "base/os/deep_stack.h"

#include <pthread.h>

#include <condition_variable>
#include <mutex>
#include <system_error>

namespace os {
namespace {

class DeepThread {
 public:
  DeepThread() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, deep_stack_bytes);
    pthread_t thread{};
    const int failure = pthread_create(&thread, &attributes, &serve, this);
    pthread_attr_destroy(&attributes);
    if (failure != 0) throw std::system_error(failure, std::generic_category(), "cannot start the parser's thread");
    pthread_detach(thread);
  }

  void run(const std::function<void()>& work) {
    const std::lock_guard turn(turn_);
    std::unique_lock lock(mutex_);
    work_ = &work;
    changed_.notify_all();
    changed_.wait(lock, [this] { return work_ == nullptr; });
  }

 private:
  [[noreturn]] static void* serve(void* argument) {
    auto& self = *static_cast<DeepThread*>(argument);
    std::unique_lock lock(self.mutex_);
    while (true) {
      self.changed_.wait(lock, [&self] { return self.work_ != nullptr; });
      (*self.work_)();
      self.work_ = nullptr;
      self.changed_.notify_all();
    }
  }

  std::mutex turn_;
  std::mutex mutex_;
  std::condition_variable changed_;
  const std::function<void()>* work_ = nullptr;
};

}  // namespace

void run_on_deep_stack(const std::function<void()>& work) {
  static auto* const thread = new DeepThread;  // Never destroyed: it waits until the process ends.
  thread->run(work);
}

}  // namespace os
