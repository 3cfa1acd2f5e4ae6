#include "server/api/readiness.h"

#include <future>

namespace api {
namespace {

Readiness::Finding probe(std::deque<service::Database>& databases) {
  using Clock = service::Call::Clock;
  // Several are asked side by side, and a silent one holds up the answer only briefly.
  const bool has_several = databases.size() > 1;
  const Clock::time_point deadline = has_several ? Clock::now() + std::chrono::seconds(1) : Clock::time_point::max();
  std::vector<std::future<bool>> answers;
  answers.reserve(databases.size());
  for (service::Database& database : databases) {
    answers.push_back(
        std::async(std::launch::async | std::launch::deferred, &service::Database::is_ready, &database, deadline));
  }
  Readiness::Finding finding;
  for (std::size_t i = 0; i < answers.size(); ++i) {
    if (!answers[i].get()) finding.silent.push_back(databases[i].name());
  }
  finding.any_answers = finding.silent.size() < databases.size();
  return finding;
}

}  // namespace

std::optional<Readiness::Finding> Readiness::known() const {
  const std::shared_ptr<service::Service> service = live_.current();
  const auto is_busy = [](const service::Database& database) { return database.evident_readiness() == true; };
  if (std::ranges::all_of(service->databases(), is_busy)) return Finding{.any_answers = true};
  const std::lock_guard lock(mutex_);
  if (Clock::now() < next_probe_) return last_;
  return std::nullopt;
}

Readiness::Finding Readiness::last_finding() const {
  const std::lock_guard lock(mutex_);
  return last_;
}

Readiness::Finding Readiness::find_out() {
  if (std::optional<Finding> finding = known()) return std::move(*finding);
  std::unique_lock lock(mutex_);
  if (Clock::now() < next_probe_) return last_;
  next_probe_ = Clock::time_point::max();
  lock.unlock();
  Finding finding = probe(live_.current()->databases());
  lock.lock();
  next_probe_ = Clock::now() + std::chrono::seconds(1);
  return last_ = std::move(finding);
}

}  // namespace api
