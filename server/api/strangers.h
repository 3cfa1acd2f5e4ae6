#pragma once

#include <condition_variable>
#include <deque>
#include <thread>

#include "protocol/http/http.h"
#include "server/api/live_service.h"
#include "server/api/metrics.h"
#include "server/service/rate_limit.h"

namespace api {

// Logs and audits the refusals of requests that have no known caller. Anyone can cause these, so past a rate they are
// only counted, and a thread of its own does the writing. Thread-safe.
class Strangers {
 public:
  static constexpr std::size_t events_per_minute = 60;
  // The most requests that wait in `note_refusal` at once.
  static constexpr std::size_t max_waiting = 8;

  Strangers(LiveService& live, Metrics& metrics);

  // Waits a moment for the event to be stored, but not for a trail that is slow.
  void note_refusal(const protocol::HttpRequest& request, const std::string& reason);

 private:
  struct Refusal {
    std::string route;
    std::string reason;
    service::Call call;
  };

  void keep_writing(const std::stop_token& stop);
  // These release the lock while they write.
  void write_first(std::unique_lock<std::mutex>& lock);
  void write_count(std::unique_lock<std::mutex>& lock);

  LiveService& live_;
  Metrics& metrics_;
  service::RateLimit rate_{events_per_minute};
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Refusal> queue_;  // The first stays while it is written.
  std::size_t dequeued_ = 0;
  std::size_t unrecorded_ = 0;
  std::jthread writer_;
};

}  // namespace api
