#include <fmt/core.h>

#include <iostream>
#include <map>

#include "base/json.h"
#include "base/text.h"
#include "server/cli/audit/reports.h"
#include "server/cli/audit/trail.h"
#include "server/cli/process/terminal.h"

namespace cli {
namespace {

using base::Json;

// The frequent questions, in bounded memory: when it is full, those asked once make room.
class Questions {
 public:
  void add(std::string_view question) {
    if (question.empty()) return;
    std::string text = base::abbreviate(question, 200);
    if (counts_.size() == capacity && !counts_.contains(text)) {
      if (std::erase_if(counts_, [](const auto& entry) { return entry.second == 1; }) == 0) return;
    }
    ++counts_[std::move(text)];
  }

  std::vector<std::pair<std::string, std::size_t>> most_asked(std::size_t most) const {
    std::vector<std::pair<std::string, std::size_t>> sorted(counts_.begin(), counts_.end());
    std::ranges::stable_sort(sorted, [](const auto& a, const auto& b) { return a.second > b.second; });
    sorted.resize(std::min(most, sorted.size()));
    return sorted;
  }

 private:
  static constexpr std::size_t capacity = 100;

  std::map<std::string, std::size_t> counts_;
};

// The calls that share a fingerprint.
struct Group {
  void add(const StoredEvent& event) {
    const bool is_denied = event.decision == "POLICY_DENIED";
    const bool is_answered = event.error.empty();
    if (is_answered || calls == denied + failed) sql = base::abbreviate(event.sql, 1000);
    ++calls;
    if (is_denied || !is_answered) ++(is_denied ? denied : failed);
    if (!is_denied && event.duration_ms) durations_ms.push_back(*event.duration_ms);
    std::optional<double>& cost = is_answered ? highest_cost : highest_unanswered_cost;
    cost = std::max(cost, event.cost);
    questions.add(event.question);
  }

  // By nearest rank.
  std::optional<double> percentile(std::size_t percent) {
    if (durations_ms.empty()) return std::nullopt;
    const auto nth = durations_ms.begin() + static_cast<std::ptrdiff_t>((durations_ms.size() * percent - 1) / 100);
    std::ranges::nth_element(durations_ms, nth);
    return *nth;
  }

  std::string fingerprint;
  std::string sql;  // The newest that was answered, if any was.
  std::size_t calls = 0;
  std::size_t denied = 0;
  std::size_t failed = 0;
  std::vector<double> durations_ms;
  std::optional<double> highest_cost;
  std::optional<double> highest_unanswered_cost;
  Questions questions;
};

std::vector<Group> groups_by_frequency(const Options& options) {
  std::vector<Group> groups;
  std::map<std::string, std::size_t, std::less<>> places;
  read_audit_trail(options, [&](const StoredEvent& event) {
    if (!event.is_call() || event.is_plan || event.fingerprint.empty()) return true;
    auto place = places.find(event.fingerprint);
    if (place == places.end()) {
      place = places.emplace(event.fingerprint, groups.size()).first;
      groups.push_back({place->first});
    }
    groups[place->second].add(event);
    return true;
  });
  std::ranges::stable_sort(groups, std::greater(), &Group::calls);
  return groups;
}

Json json_of(Group& group) {
  const auto number = [](std::optional<double> value) { return value ? Json(*value) : Json(); };
  Json questions = Json::array();
  for (const auto& [text, count] : group.questions.most_asked(5))
    questions.push_back({{"question", text}, {"calls", count}});
  return {{"fingerprint", group.fingerprint},
          {"calls", group.calls},
          {"denied", group.denied},
          {"failed", group.failed},
          {"p50_ms", number(group.percentile(50))},
          {"p95_ms", number(group.percentile(95))},
          {"cost", number(group.highest_cost)},
          {"unanswered_cost", number(group.highest_unanswered_cost)},
          {"sql", group.sql},
          {"questions", questions}};
}

void print_groups(std::vector<Group>& groups) {
  const auto number = [](std::optional<double> value) { return value ? fmt::format("{:.1f}", *value) : ""; };
  std::vector<std::vector<std::string>> table{
      {"fingerprint", "calls", "denied", "failed", "p50_ms", "p95_ms", "cost", "unanswered_cost", "sql and questions"}};
  for (Group& group : groups) {
    table.push_back({group.fingerprint, std::to_string(group.calls), std::to_string(group.denied),
                     std::to_string(group.failed), number(group.percentile(50)), number(group.percentile(95)),
                     number(group.highest_cost), number(group.highest_unanswered_cost),
                     base::abbreviate(group.sql, 100)});
    for (const auto& [text, count] : group.questions.most_asked(3)) {
      table.emplace_back(table[0].size()).back() = fmt::format("  {}× {}", count, base::abbreviate(text, 100));
    }
  }
  print_table(std::cout, std::move(table));
}

}  // namespace

void print_top_statements(const Options& options) {
  constexpr std::size_t screenful = 20;
  std::vector<Group> groups = groups_by_frequency(options);
  const std::size_t found = groups.size();
  std::optional<double> highest_cost;
  for (const Group& group : groups) highest_cost = std::max(highest_cost, group.highest_cost);
  const std::size_t limit = options.audit.limit != 0 ? options.audit.limit : options.json ? found : screenful;
  groups.resize(std::min(limit, found));

  if (options.json) {
    for (Group& group : groups) std::cout << printable(base::compact(json_of(group))) << '\n';
    return;
  }
  if (!groups.empty()) print_groups(groups);
  std::cout << fmt::format(
      "({} of {} fingerprints{})\n", groups.size(), found,
      highest_cost ? fmt::format("; the highest cost of any answered call is {:.1f}", *highest_cost) : "");
}

}  // namespace cli
