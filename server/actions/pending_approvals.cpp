#include "server/actions/pending_approvals.h"

#include <algorithm>

namespace service {

OpenQuestions& OpenQuestions::of_this_process() {
  static OpenQuestions questions;
  return questions;
}

bool OpenQuestions::add(const std::string& call_id, const Question& question) {
  const auto now = std::chrono::steady_clock::now();
  const std::lock_guard lock(mutex_);
  std::erase_if(questions_, [&](const auto& open) { return open.first == call_id || open.second.expiry < now; });
  const auto of_actor = static_cast<std::size_t>(std::ranges::count_if(
      questions_, [&](const auto& open) { return open.second.entry.actor == question.entry.actor; }));
  if (questions_.size() >= most || of_actor >= most_per_actor) return false;
  questions_.emplace(call_id, question);
  return true;
}

void OpenQuestions::remove(const std::string& call_id) {
  const std::lock_guard lock(mutex_);
  questions_.erase(call_id);
}

OpenQuestions::ByCall OpenQuestions::all() const {
  const std::lock_guard lock(mutex_);
  return questions_;
}

}  // namespace service
