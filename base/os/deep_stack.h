#pragma once

#include <functional>

namespace os {

constexpr std::size_t deep_stack_bytes = 256 << 20;

// Runs `work`, which must not throw, on the one thread whose stack fits the deepest statement, and waits for it.
// Callers take turns, so however many send deep statements, the memory for them is spent once.
void run_on_deep_stack(const std::function<void()>& work);

}  // namespace os
