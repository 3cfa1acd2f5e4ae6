#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <stop_token>
#include <system_error>
#include <thread>

namespace os {

// Like std::jthread, but with a stack of a known size: macOS gives a thread 512 KiB, and Windows 1 or 2 MiB. Use it for
// any thread that walks a statement, a catalog or a message.
class Thread {
 public:
  using Work = std::function<void(const std::stop_token&)>;

  Thread();
  // `work` must not throw. Throws std::system_error.
  explicit Thread(Work work, std::size_t stack_bytes = 8 << 20);
  Thread(Thread&&) noexcept;
  Thread& operator=(Thread&&) noexcept;
  // Requests a stop, and waits for the end.
  ~Thread();

  void request_stop();

 private:
  struct Running;
  std::unique_ptr<Running> running_;
};

// Runs work on a thread that nobody joins. False if the system has none to spare.
template <class... Call>
bool try_detached(Call&&... call) {
  try {
    std::thread(std::forward<Call>(call)...).detach();
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace os
