#pragma once

#include <utility>

namespace os {

// The number of an open file, pipe or socket, owned by someone else. Windows' handles fit in 32 bits too.
using Handle = int;

constexpr Handle no_handle = -1;

// Owns a handle, and closes it.
class Descriptor {
 public:
  explicit Descriptor(Handle handle = no_handle) : handle_(handle) {}
  // For what a system call has just returned. Throws that call's error, as std::system_error, if it failed.
  Descriptor(Handle handle, const char* subject);
  Descriptor(Descriptor&& other) noexcept : handle_(std::exchange(other.handle_, no_handle)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Descriptor();

  Handle get() const { return handle_; }
  Handle release() { return std::exchange(handle_, no_handle); }

 private:
  Handle handle_;
};

// Throws std::system_error for this thread's last failed system call.
[[noreturn]] void throw_last_error(const char* subject);

}  // namespace os
