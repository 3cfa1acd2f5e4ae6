#pragma once

#include <cstddef>
#include <exception>

#include "policy/resolve/deadline.h"

namespace policy {

struct TooIntricate : std::exception {};

// Bounds the time and the memory that advice on one statement takes. A step is about one comparison.
class Effort {
 public:
  static constexpr std::size_t steps_for_a_node = 20;

  // One level of a recursion that the tree's depth does not bound, as through a chain of CTEs.
  class Descent {
   public:
    explicit Descent(Effort& effort) : effort_(effort) {
      effort.spend(steps_for_a_node);
      if (++effort.depth_ > max_depth) throw TooIntricate();
    }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    ~Descent() { --effort_.depth_; }

   private:
    Effort& effort_;
  };

  explicit Effort(Deadline deadline = {}) : deadline_(std::move(deadline)) {}

  // These throw TooIntricate, or as the deadline does.
  void spend(std::size_t steps) {
    if ((steps_ += steps) > max_steps) throw TooIntricate();
    if (steps_ < next_check_) return;
    next_check_ = steps_ + steps_between_checks;
    deadline_.check();
  }
  void keep(std::size_t bytes) {
    if ((bytes_ += bytes) > max_bytes) throw TooIntricate();
    spend(bytes / sizeof(void*));
  }

 private:
  static constexpr std::size_t max_steps = 20'000'000;
  static constexpr std::size_t max_bytes = 6 << 20;
  static constexpr std::size_t max_depth = 600;
  static constexpr std::size_t steps_between_checks = 10'000;

  const Deadline deadline_;
  std::size_t steps_ = 0;
  std::size_t next_check_ = 0;
  std::size_t bytes_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace policy
