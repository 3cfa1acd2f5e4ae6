#include "policy/advice/dependencies.h"

#include <algorithm>

namespace policy {

void Dependencies::add(Attributes from, Attributes to) {
  effort_.keep(rules_.emplace_back(Rule{std::move(from), std::move(to)}).bytes());
}

Dependencies::Known Dependencies::closure(const Attributes& given, Attribute all_below) {
  effort_.spend(given.size() + attribute_count_ / 8);
  Known known(attribute_count_);
  std::fill_n(known.begin(), all_below, true);
  for (const Attribute attribute : given) known[attribute] = true;
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (const Rule& rule : rules_) {
      effort_.spend(rule.from.size() + rule.to.size());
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
