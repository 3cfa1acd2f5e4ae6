#pragma once

#include <mutex>
#include <set>
#include <string>

namespace service {

// Counts the calls that may hold a thread for long, so that some threads stay free and no actor takes them all.
// Thread-safe.
class CallSlots {
 public:
  struct Limits {
    std::size_t total;
    std::size_t per_actor;
  };

  class Slot {
   public:
    Slot(CallSlots& slots, const std::string& actor) : slots_(slots), actor_(actor) {
      const std::lock_guard lock(slots.mutex_);
      is_granted_ = slots.holders_.size() < slots.total_ && slots.holders_.count(actor) < slots.per_actor_;
      if (is_granted_) slots.holders_.insert(actor);
    }
    Slot(const Slot&) = delete;
    ~Slot() {
      const std::lock_guard lock(slots_.mutex_);
      if (is_granted_) slots_.holders_.erase(slots_.holders_.find(actor_));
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
  std::multiset<std::string> holders_;
};

}  // namespace service
