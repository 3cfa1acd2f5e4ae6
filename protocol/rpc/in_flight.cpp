#include "protocol/rpc/in_flight.h"

#include <utility>

namespace protocol {

bool InFlight::contains(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  return requests_.contains(id);
}

std::stop_token InFlight::add(const std::string& id) {
  std::stop_source source;
  const std::lock_guard lock(mutex_);
  if (closed_) {
    source.request_stop();
  } else {
    requests_.emplace(id, source);
  }
  return source.get_token();
}

bool InFlight::finish(const std::string& id, const std::stop_token& token) {
  const std::lock_guard lock(mutex_);
  const auto found = requests_.find(id);
  if (found == requests_.end() || found->second.get_token() != token) return false;
  requests_.erase(found);
  return true;
}

void InFlight::cancel(const std::string& id) {
  std::unique_lock lock(mutex_);
  const auto request = requests_.extract(id);
  lock.unlock();  // A stop callback may be slow.
  if (request) request.mapped().request_stop();
}

void InFlight::close() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  auto requests = std::exchange(requests_, {});
  lock.unlock();
  for (auto& [id, source] : requests) source.request_stop();
}

}  // namespace protocol
