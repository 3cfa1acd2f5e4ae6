#include "server/service/fair_share.h"

#include <algorithm>

#include "server/database/connection/failure.h"

namespace service {

FairShare::Turn::Turn(std::shared_ptr<FairShare> share, std::string actor, const database::Pool::Request& request)
    : share_(std::move(share)), actor_(std::move(actor)) {
  const database::Clock::time_point began = database::Clock::now();
  std::unique_lock lock(share_->mutex_);
  std::deque<Turn*>& line = share_->lines_[actor_];
  line.push_back(this);
  const bool has_turn = moved_up_.wait_until(lock, request.stop, request.wait_until, [&] {
    return static_cast<std::size_t>(std::ranges::find(line, this) - line.begin()) < share_->calls_per_actor_;
  });
  if (request.waited != nullptr) *request.waited += database::Clock::now() - began;
  if (has_turn) return;
  leave();
  if (request.stop.stop_requested()) throw database::cancelled();
  throw base::Error(base::Code::busy, "Your other calls hold your share of the database connections.",
                    "Try again when they have finished.");
}

FairShare::Turn::~Turn() {
  const std::lock_guard lock(share_->mutex_);
  leave();
}

void FairShare::Turn::leave() {
  std::deque<Turn*>& line = share_->lines_.at(actor_);
  std::erase(line, this);
  if (line.size() >= share_->calls_per_actor_) line[share_->calls_per_actor_ - 1]->moved_up_.notify_one();
  if (line.empty()) share_->lines_.erase(actor_);
}

}  // namespace service
