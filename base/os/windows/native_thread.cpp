#include "base/os/native_thread.h"

#include <process.h>

#include "base/os/windows/win32.h"

namespace os {

std::function<void()> start_native_thread(std::function<void()>& work, std::size_t stack_bytes) {
  const auto run = [](void* argument) noexcept {
    (*static_cast<std::function<void()>*>(argument))();
    return 0U;
  };
  // Without the flag, the whole stack would count against the machine's memory at once.
  const std::uintptr_t started = _beginthreadex(nullptr, static_cast<unsigned>(stack_bytes), run, &work,
                                                STACK_SIZE_PARAM_IS_A_RESERVATION, nullptr);
  if (started == 0) throw_last_error("cannot start a thread");
  return [started] {
    const Descriptor thread(static_cast<Handle>(started));
    WaitForSingleObject(native(thread), INFINITE);
  };
}

}  // namespace os
