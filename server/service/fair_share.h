#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <string>

#include "server/database/connection/pool.h"

namespace service {

// Lets only so many of one actor's calls at the pool at once, in order of arrival, so that another actor finds a
// connection. Thread-safe.
class FairShare {
 public:
  class Turn {
   public:
    // Waits as the pool would. Throws BUSY or CANCELLED.
    Turn(std::shared_ptr<FairShare> share, std::string actor, const database::Pool::Request& request);
    Turn(const Turn&) = delete;
    ~Turn();

   private:
    void leave();

    // A turn can outlast its call, and the catalog that it was under.
    const std::shared_ptr<FairShare> share_;
    const std::string actor_;
    std::condition_variable_any moved_up_;
  };

  explicit FairShare(std::size_t calls_per_actor) : calls_per_actor_(calls_per_actor) {}

 private:
  const std::size_t calls_per_actor_;
  std::mutex mutex_;
  std::map<std::string, std::deque<Turn*>> lines_;  // Those at the front have their turn.
};

}  // namespace service
