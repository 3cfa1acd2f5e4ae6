#pragma once

#include <functional>
#include <list>
#include <mutex>

namespace protocol {

// Tells every session that the lists of tools and resources have changed. Safe for several threads.
class ListChanges {
 public:
  // Its callback runs on the announcing thread, and never after it is destroyed.
  class Listener {
   public:
    Listener(ListChanges& changes, std::function<void()> callback);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

   private:
    ListChanges& changes_;
    std::list<std::function<void()>>::iterator entry_;
  };

  // Blocks for as long as a callback does.
  void announce();

 private:
  std::mutex mutex_;
  std::list<std::function<void()>> callbacks_;
};

}  // namespace protocol
