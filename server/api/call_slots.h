#pragma once

#include <map>
#include <mutex>
#include <string>

namespace api {

// Counts the requests that may hold a worker for long, so that some workers are always free for cancellations, answers
// and probes, and no actor takes them all. Thread-safe.
class CallSlots {
 public:
  class Slot {
   public:
    Slot(CallSlots& slots, const std::string& actor) : slots_(slots), actor_(actor) {
      const std::lock_guard lock(slots.mutex_);
      const bool is_within_share = ++slots.taken_by_[actor] <= slots.per_actor_;
      is_granted_ = ++slots.taken_ <= slots.total_ && is_within_share;
    }
    Slot(const Slot&) = delete;
    ~Slot() {
      const std::lock_guard lock(slots_.mutex_);
      --slots_.taken_;
      if (--slots_.taken_by_[actor_] == 0) slots_.taken_by_.erase(actor_);
    }

    // If not, the request must not wait for anything.
    bool is_granted() const { return is_granted_; }

   private:
    CallSlots& slots_;
    const std::string& actor_;
    bool is_granted_;
  };

  CallSlots(std::size_t total, std::size_t per_actor) : total_(total), per_actor_(per_actor) {}

 private:
  const std::size_t total_;
  const std::size_t per_actor_;
  std::mutex mutex_;
  std::size_t taken_ = 0;
  std::map<std::string, std::size_t> taken_by_;
};

}  // namespace api
