#pragma once

#include <chrono>
#include <stop_token>

namespace policy {

// When our own work on a statement must end. As it starts out, never.
struct Deadline {
  // Throws TIMEOUT or CANCELLED. It is cheap enough for every node of a tree.
  void check() const;

  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::time_point::max();
  std::stop_token stop;
};

}  // namespace policy
