#include "server/api/strangers.h"

#include "base/log.h"

namespace api {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto longest_wait = 250ms;
constexpr auto count_interval = 10s;

}  // namespace

Strangers::Strangers(LiveService& live, Metrics& metrics)
    : live_(live), metrics_(metrics), writer_([this](const std::stop_token& stop) { keep_writing(stop); }) {}

void Strangers::note_refusal(const protocol::HttpRequest& request, const std::string& reason) {
  std::unique_lock lock(mutex_);
  const bool gets_event = queue_.size() < events_per_minute && !rate_.admit("");
  metrics_.count_stranger(gets_event);
  if (!gets_event) {
    ++unrecorded_;
    return;
  }
  base::log_info("refused a request to {}: {}", request.path, reason);
  queue_.push_back({request.path,
                    reason,
                    {.caller = {.client = std::string(request.header("user-agent"))}, .received = request.received}});
  changed_.notify_all();
  if (queue_.size() > max_waiting) return;
  const std::size_t turn = dequeued_ + queue_.size();
  changed_.wait_for(lock, longest_wait, [&] { return dequeued_ >= turn; });
}

void Strangers::keep_writing(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  Clock::time_point next_count = Clock::now() + count_interval;
  while (!stop.stop_requested()) {
    if (changed_.wait_until(lock, stop, next_count, [this] { return !queue_.empty(); })) write_first(lock);
    if (Clock::now() < next_count) continue;
    write_count(lock);
    next_count = Clock::now() + count_interval;
  }
  unrecorded_ += queue_.size();
  write_count(lock);
}

void Strangers::write_first(std::unique_lock<std::mutex>& lock) {
  const Refusal refusal = queue_.front();
  lock.unlock();
  const service::Reply reply = live_.current()->refuse(refusal.route, {{base::Code::permission_denied, refusal.reason}},
                                                       refusal.call, refusal.reason);
  lock.lock();
  if (reply.error() == base::Code::audit_unavailable) ++unrecorded_;
  queue_.pop_front();
  ++dequeued_;
  changed_.notify_all();
}

void Strangers::write_count(std::unique_lock<std::mutex>& lock) {
  const std::size_t count = unrecorded_;
  if (count == 0) return;
  lock.unlock();
  const bool is_stored = live_.current()->record_refusals(count);
  lock.lock();
  if (is_stored) unrecorded_ -= count;
}

}  // namespace api
