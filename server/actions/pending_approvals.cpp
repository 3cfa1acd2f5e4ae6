#include "server/actions/pending_approvals.h"

#include <algorithm>
#include "base/clock.h"

namespace service {

PendingApprovals& PendingApprovals::of_this_process() {
  static PendingApprovals questions;
  return questions;
}

bool PendingApprovals::add(const std::string& call_id, const Question& question) {
  const auto now = base::Clock::now();
  const std::lock_guard lock(mutex_);
  std::erase_if(questions_, [&](const auto& open) { return open.first == call_id || open.second.expiry < now; });
  const auto of_actor = static_cast<std::size_t>(std::ranges::count_if(
      questions_, [&](const auto& open) { return open.second.entry.actor == question.entry.actor; }));
  if (questions_.size() >= most || of_actor >= most_per_actor) return false;
  questions_.emplace(call_id, question);
  return true;
}

void PendingApprovals::remove(const std::string& call_id) {
  const std::lock_guard lock(mutex_);
  questions_.erase(call_id);
}

PendingApprovals::ByCall PendingApprovals::all() const {
  const std::lock_guard lock(mutex_);
  return questions_;
}

}  // namespace service
