#include "server/actions/pending_approvals.h"

#include <algorithm>
#include "base/clock.h"

namespace actions {

PendingApprovals& PendingApprovals::of_this_process() {
  static PendingApprovals approvals;
  return approvals;
}

bool PendingApprovals::add(const std::string& call_id, const Approval& approval) {
  const auto now = base::Clock::now();
  const std::lock_guard lock(mutex_);
  std::erase_if(approvals_, [&](const auto& open) { return open.first == call_id || open.second.expiry < now; });
  const auto of_actor = static_cast<std::size_t>(std::ranges::count_if(
      approvals_, [&](const auto& open) { return open.second.entry.actor == approval.entry.actor; }));
  if (approvals_.size() >= most || of_actor >= most_per_actor) return false;
  approvals_.emplace(call_id, approval);
  return true;
}

void PendingApprovals::remove(const std::string& call_id) {
  const std::lock_guard lock(mutex_);
  approvals_.erase(call_id);
}

PendingApprovals::ByCall PendingApprovals::all() const {
  const std::lock_guard lock(mutex_);
  return approvals_;
}

}  // namespace actions
