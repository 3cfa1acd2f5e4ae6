#include "policy/dependencies.h"

#include <algorithm>

namespace policy {

// A chain of CTEs that each use the last twice doubles the work at every link.
void Dependencies::spend(std::size_t steps) {
  constexpr std::size_t max_steps = 5'000'000;
  if ((steps_ += steps) > max_steps) throw TooIntricate();
}

Attribute Dependencies::add_attribute() {
  constexpr std::size_t steps_per_attribute = 200;
  spend(steps_per_attribute);
  return attribute_count_++;
}

Dependencies::Known Dependencies::closure(const Attributes& given, Attribute all_below) {
  Known known(attribute_count_);
  std::fill_n(known.begin(), all_below, true);
  for (const Attribute attribute : given) known[attribute] = true;
  for (bool has_grown = true; has_grown;) {
    spend(rules_.size());
    has_grown = false;
    for (const Rule& rule : rules_) {
      if (!all_known(rule.from, known) || all_known(rule.to, known)) continue;
      for (const Attribute attribute : rule.to) known[attribute] = true;
      has_grown = true;
    }
  }
  return known;
}

bool all_known(const Attributes& attributes, const Dependencies::Known& known) {
  return std::ranges::all_of(attributes, [&](Attribute attribute) { return known[attribute]; });
}

bool any_known(const Attributes& attributes, const Dependencies::Known& known) {
  return std::ranges::any_of(attributes, [&](Attribute attribute) { return known[attribute]; });
}

}  // namespace policy
