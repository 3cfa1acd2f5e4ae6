#include "policy/metrics/groups.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/metrics/definitions.h"
#include "policy/metrics/fresh_names.h"
#include "policy/metrics/periods.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

std::vector<Group> implied_groups(const Vocabulary& vocabulary, const Catalog& catalog) {
  std::vector<Group> groups;
  std::map<std::string, std::size_t> place_of_bare;
  for (const Metric* metric : vocabulary.metrics()) {
    for (const std::string& name : metric->always_by) {
      const NameParts parts = split_name(name);
      const Dimension dimension = dimension_named(parts, catalog.views, home_of(*metric, catalog));
      const auto has_it = [&](const Group& group) { return base::contains(group.dimensions, dimension); };
      if (std::ranges::any_of(groups, has_it)) continue;
      const std::size_t place =
          parts.size() == 1 ? place_of_bare.try_emplace(parts[0], groups.size()).first->second : groups.size();
      if (place == groups.size()) groups.push_back({.name = dimension.column, .is_from_the_catalog = true});
      groups[place].dimensions.push_back(dimension);
    }
  }
  return groups;
}

// One that the result has anyway needs no place under `dimensions`.
const Group* implied_group_named(const NameParts& parts, const std::vector<Group>& implied) {
  const auto is_named = [&](const Group& group) {
    const Dimension& first = group.dimensions.front();
    if (!same_but_for_case(group.name, parts.back()) || !first.steps.empty()) return false;
    return parts.size() == 1 ||
           (parts.size() == 2 && group.dimensions.size() == 1 && same_but_for_case(first.start->id.name, parts[0]));
  };
  return std::ranges::count_if(implied, is_named) == 1 ? &*std::ranges::find_if(implied, is_named) : nullptr;
}

Group asked_group(const std::string& text, const std::vector<Group>& implied, Vocabulary& vocabulary) {
  if (const std::string period = base::ascii_lower(base::trimmed(text)); is_period(period))
    return {.name = period, .period = period};
  const NameParts parts = split_name(text);
  if (const Group* group = implied_group_named(parts, implied)) return *group;
  Group group{.dimensions = {vocabulary.dimension(parts)}};
  group.name = group.reached_from(*vocabulary.aggregates().front(), vocabulary).column;
  return group;
}

// Two columns of one name get what leads to them in front: customers_name and products_name.
void name_apart(std::vector<Group>& groups, const Vocabulary& vocabulary) {
  FreshNames names;
  for (const Metric* metric : vocabulary.metrics()) names.reserve(metric->name);
  std::map<std::string, int> uses;
  for (const Group& group : groups) ++uses[group.name];
  for (Group& group : groups) {
    if (group.period.empty() && (uses[group.name] > 1 || names.is_taken(group.name))) {
      const Dimension& first = group.dimensions.front();
      group.name = (first.steps.empty() ? first.start->id.name : first.steps.back().names().back()) + '_' + group.name;
    }
    group.name = names.take(group.name);
  }
}

}  // namespace

Reached Group::reached_from(const Metric& aggregate, Vocabulary& vocabulary) const {
  if (!period.empty()) return vocabulary.reach_period(aggregate, period);
  if (!is_from_the_catalog) return vocabulary.reach_asked(aggregate, dimensions.front());
  if (dimensions.size() == 1) return vocabulary.reach(aggregate, dimensions.front());
  const auto own = std::ranges::find(dimensions, aggregate.view, &Dimension::start);
  if (own != dimensions.end()) return vocabulary.reach(aggregate, *own);
  throw Error(Code::invalid_argument,
              fmt::format("The other metrics are always by the {} of several views, and {} could be by any of them.",
                          name, aggregate.name),
              fmt::format("Ask for {} in a call of its own.", aggregate.name));
}

std::vector<Group> groups_of(const std::vector<std::string>& by, Vocabulary& vocabulary, const Catalog& catalog) {
  const std::vector<Group> implied = implied_groups(vocabulary, catalog);
  std::vector<Group> groups;
  const auto add = [&](Group group) {
    const auto is_alike = [&](const Group& other) {
      return other.period == group.period && other.dimensions == group.dimensions;
    };
    if (std::ranges::none_of(groups, is_alike)) groups.push_back(std::move(group));
  };
  for (const std::string& text : by) {
    Group group = asked_group(text, implied, vocabulary);
    group.asked_as = base::trimmed(text);
    add(std::move(group));
  }
  if (std::ranges::count_if(groups, [](const Group& group) { return !group.period.empty(); }) > 1) {
    throw Error(Code::invalid_argument, "by has more than one period.",
                "Keep the shortest: its date also tells the longer ones.");
  }
  for (const Group& group : implied) add(group);
  name_apart(groups, vocabulary);
  return groups;
}

}  // namespace policy
