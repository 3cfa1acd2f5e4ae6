#pragma once

#include <mutex>
#include <stop_token>
#include <string>
#include <unordered_map>

namespace protocol {

// One client's requests that can still be cancelled, by id. Safe for several threads.
class InFlight {
 public:
  bool contains(const std::string& id) const;
  std::stop_token add(const std::string& id);
  // False if the request was cancelled first; its id may since have gone to another.
  bool finish(const std::string& id, const std::stop_token& token);

  // These run the requests' stop callbacks on the calling thread.
  void cancel(const std::string& id);
  // Also cancels every request that is added later.
  void close();

 private:
  mutable std::mutex mutex_;
  std::unordered_map<std::string, std::stop_source> requests_;
  bool closed_ = false;
};

}  // namespace protocol
