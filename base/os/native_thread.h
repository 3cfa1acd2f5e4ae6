#pragma once

#include <cstddef>
#include <functional>

namespace os {

// What each system gives to Thread. `work` must outlive the thread, and what is returned waits for its end.
std::function<void()> start_native_thread(std::function<void()>& work, std::size_t stack_bytes);

}  // namespace os
