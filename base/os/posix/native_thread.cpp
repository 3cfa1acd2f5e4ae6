#include "base/os/native_thread.h"

#include <pthread.h>

#include <system_error>

namespace os {

std::function<void()> start_native_thread(std::function<void()>& work, std::size_t stack_bytes) {
  const auto run = [](void* argument) noexcept -> void* {
    (*static_cast<std::function<void()>*>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  pthread_t thread{};
  const int failure = pthread_create(&thread, &attributes, run, &work);
  pthread_attr_destroy(&attributes);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), "cannot start a thread");
  return [thread] { pthread_join(thread, nullptr); };
}

}  // namespace os
