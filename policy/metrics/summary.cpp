#include "policy/metrics/summary.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/word_list.h"

namespace policy {

std::string summary_of(const Metric& metric) {
  constexpr std::size_t longest_description = 160;
  std::vector<std::string> notes;
  if (!metric.formula.empty()) notes.push_back(base::abbreviate(base::trimmed(metric.formula)));
  if (metric.view != nullptr && !metric.dimensions) notes.push_back("of " + metric.view->name);
  std::vector<std::string> by = metric.dimensions.value_or(std::vector<std::string>());
  if (!metric.time.empty()) by.insert(by.begin(), "period");
  if (!by.empty()) notes.push_back("by " + base::join(by, ", ", 12));
  if (!metric.always_by.empty()) notes.push_back("always by " + base::join(metric.always_by, ", ", 5));
  std::string text = metric.name;
  if (!notes.empty()) text += fmt::format(" ({})", base::join(notes, "; "));
  if (!metric.description.empty())
    text += ": " + base::abbreviate(base::trimmed(metric.description), longest_description);
  return text;
}

std::string listed_within(std::size_t bytes, const std::vector<std::string>& items, std::string_view separator) {
  constexpr std::size_t room_for_the_rest = 20;
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) text += separator;
    if (text.size() + items[i].size() + room_for_the_rest > bytes)
      return text + fmt::format("and {} more", items.size() - i);
    text += items[i];
  }
  return text;
}

std::string hint_on_metrics(std::string_view typed, const Catalog& catalog) {
  constexpr std::size_t longest_hint = 1500;
  std::string spaced = base::ascii_lower(base::abbreviate(typed));
  std::ranges::replace(spaced, '_', ' ');
  const base::WordList words(spaced);
  std::vector<std::string> names;
  names.reserve(catalog.metrics.size());
  for (const Metric& metric : catalog.metrics) names.push_back(metric.name);
  const std::string meant = base::nearest(typed, names);

  std::vector<std::pair<std::ptrdiff_t, const Metric*>> ranked;
  for (const Metric& metric : catalog.metrics) {
    const std::string text = base::ascii_lower(metric.name + ' ' + metric.description);
    const auto is_there = [&](std::string_view word) { return text.find(word) != std::string::npos; };
    const std::ptrdiff_t score =
        2 * std::count_if(words.begin(), words.end(), is_there) + (metric.name == meant ? 3 : 0);
    if (score > 0) ranked.emplace_back(-score, &metric);
  }
  if (ranked.empty()) return fmt::format("The metrics are {}.", listed_within(longest_hint, names, ", "));
  std::ranges::sort(ranked);
  std::vector<std::string> summaries;
  summaries.reserve(ranked.size());
  for (const auto& [score, metric] : ranked) summaries.push_back(summary_of(*metric));
  return "The nearest metrics are:\n" + listed_within(longest_hint, summaries, "\n");
}

}  // namespace policy
