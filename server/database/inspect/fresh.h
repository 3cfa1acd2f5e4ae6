#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <unordered_map>
#include "base/clock.h"

namespace database {

using Moment = std::chrono::steady_clock::time_point;

// Facts read before this moment are too old to use. The promise is five seconds; one is left as a margin.
inline Moment oldest_trusted() { return base::Clock::now() - std::chrono::seconds(4); }

// Facts about the database, each with the moment that it was read. Thread-safe.
template <class Key, class Facts>
class Fresh {
 public:
  std::shared_ptr<const Facts> find(const Key& key, Moment oldest = oldest_trusted()) const {
    const std::lock_guard lock(mutex_);
    const auto found = entries_.find(key);
    return found != entries_.end() && found->second.read_at >= oldest ? found->second.facts : nullptr;
  }

  std::shared_ptr<const Facts> keep(const Key& key, Facts facts, Moment read_at) {
    auto shared = std::make_shared<const Facts>(std::move(facts));
    const std::lock_guard lock(mutex_);
    entries_[key] = {shared, read_at};
    return shared;
  }

 private:
  struct Entry {
    std::shared_ptr<const Facts> facts;
    Moment read_at;
  };

  mutable std::mutex mutex_;
  std::unordered_map<Key, Entry> entries_;
};

}  // namespace database
