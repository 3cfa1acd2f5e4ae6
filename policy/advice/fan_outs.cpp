#include <fmt/core.h>

#include "base/text.h"
#include "base/word_list.h"
#include "policy/advice/advice.h"
#include "policy/advice/row_model.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

using base::Warning;
using base::WordList;

bool ignores_repeats(const Node& call) {
  static const WordList names(
      "any_value bit_and bit_or bool_and bool_or every jsonb_object_agg max min range_agg range_intersect_agg");
  return call["agg_distinct"] || call["agg_star"] || names.contains(call["funcname"].last_name());
}

// The condition under which a measure is not null or zero: its FILTER, or the one WHEN of its CASE.
const Node& condition_of(const Node& call) {
  const Node& measure = without_casts(call["args"].at(0));
  const bool is_one_when = measure.is("CaseExpr") && !measure["arg"] && measure["args"].size() == 1 &&
                           (!measure["defresult"] || measure["defresult"].is("A_Const"));
  return is_one_when && !call["agg_filter"] ? measure["args"].at(0)["expr"] : call["agg_filter"];
}

}  // namespace

void find_fan_outs(const Resolution& resolution, Effort& effort, std::vector<Warning>& warnings) {
  bool has_aggregates = false;
  for_each_node(*resolution.root().node,
                [&](const Node& node) { has_aggregates |= is_aggregate_call(node) && !ignores_repeats(node); });
  if (has_aggregates) RowModel(resolution, effort, warnings).find_fan_outs();
}

std::vector<std::size_t> proven_key(const Resolution& resolution) {
  Effort effort;
  std::vector<Warning> unused;
  try {
    return RowModel(resolution, effort, unused).proven_key();
  } catch (const TooIntricate&) {
    return {};
  }
}

// Starts from all outputs, and drops each that the others can do without.
std::vector<std::size_t> RowModel::proven_key() {
  const Relation rows = relation(resolution_.root());
  Attributes kept = rows.outputs;
  if (has_assumed_ || !all_known(rows.grain, dependencies_.closure(kept, 0))) return {};
  std::vector<std::size_t> key;
  for (std::size_t i = kept.size(); i-- > 0;) {
    kept.erase(kept.begin() + static_cast<long>(i));
    if (all_known(rows.grain, dependencies_.closure(kept, 0))) continue;
    kept.push_back(rows.outputs[i]);
    key.insert(key.begin(), i);
  }
  return key;
}

void RowModel::check(const Node& call, Level& level, const Attributes& group_keys) {
  const Facts measure = facts_[value(call[call["agg_within_group"] ? "agg_order" : "args"], level)];
  if (ignores_repeats(call)) return;
  const auto is_own_data = [&](Attribute owner) {
    return owner >= level.first && identities_[owner].kind != Identity::Kind::list;
  };
  if (std::ranges::none_of(measure.owners, is_own_data)) return;

  const std::string_view name = call["funcname"].last_name();
  if (base::is_any_of(name, {"avg", "mode", "percentile_disc"}) && repeats_evenly(measure.owners, group_keys, level))
    return;

  const std::vector<std::pair<Attribute, Attribute>> conditions = equalities(condition_of(call), level);
  const std::size_t mark = dependencies_.mark();
  for (const auto& [a, b] : conditions) equate(a, b);
  std::string culprit = repeater(measure.owners, group_keys, level.grain, level.first);
  dependencies_.forget_since(mark);
  if (culprit.empty()) culprit = measure.repeated_by;
  if (culprit.empty()) return;

  const std::string subject =
      measure.label.empty() ? std::string(name) : fmt::format("{} of {}", name, quote_identifier(measure.label));
  const std::string fix =
      name == "count" ? "Use count(DISTINCT its key), or count(*) if you mean the joined rows."
                      : fmt::format("Aggregate {} in a subquery before joining, or only test it with EXISTS.", culprit);
  effort_.keep(culprit.size() + fix.size() + warnings_.size());
  base::add_once(
      warnings_,
      {"FAN_OUT",
       fmt::format("The {} is likely wrong: the join repeats each row of {} once for every matching row of {}. {}",
                   subject, label_of(measure.owners), culprit, fix)});
}

// Whether all rows of a group are repeated equally often, which leaves their average as it is: the sources that
// repeat them are matched only on what the group settles.
bool RowModel::repeats_evenly(const Attributes& owners, Attributes group_keys, const Level& level) {
  const Dependencies::Known by_group = dependencies_.closure(group_keys, level.first);
  if (all_known(owners, by_group)) return true;
  append(group_keys, owners);
  for (const Attribute owner : owners) append(group_keys, facts_[owner].presence);
  const Dependencies::Known by_row = dependencies_.closure(group_keys, level.first);
  return std::ranges::all_of(level.grain, [&](Attribute identity) {
    const Identity& source = identities_[identity];
    return by_row[identity] || (!source.is_grouped && std::ranges::all_of(source.columns, [&](Attribute column) {
             return by_group[column] || (!by_row[column] && !facts_[column].is_in_a_condition);
           }));
  });
}

// The source that makes the rows of `owners` appear more than once among rows that agree on `given`, if one does.
std::string RowModel::repeater(const Attributes& owners, Attributes given, const Attributes& grain, Attribute first) {
  if (owners.empty()) return {};
  append(given, owners);
  // An aggregate skips nulls, so the measured row is present.
  for (const Attribute owner : owners) append(given, facts_[owner].presence);
  while (true) {
    const Dependencies::Known known = dependencies_.closure(given, first);
    const auto unproven = std::ranges::find_if(
        grain, [&](Attribute identity) { return !known[identity] && may_match_once(identity, known); });
    if (unproven != grain.end()) {
      given.push_back(*unproven);
      append(given, facts_[*unproven].presence);
      continue;
    }
    std::string culprit;
    for (const Attribute identity : grain) {
      if (known[identity]) continue;
      const Identity& source = identities_[identity];
      if (any_known(source.columns, known)) return source.label;
      if (source.kind != Identity::Kind::unkeyed && culprit.empty()) culprit = source.label;
    }
    return culprit;
  }
}

// Whether, for all that the catalog says, this source may give just one row for what is known.
bool RowModel::may_match_once(Attribute identity, const Dependencies::Known& known) const {
  const Identity& source = identities_.at(identity);
  effort_.spend(source.columns.size() + orderings_.size());
  Attributes settled;
  std::ranges::copy_if(source.columns, std::back_inserter(settled), [&](Attribute column) { return known[column]; });
  if (source.kind == Identity::Kind::list) {
    return !settled.empty() ||
           std::ranges::any_of(source.columns, [&](Attribute column) { return facts_[column].is_in_a_condition; });
  }
  if (any_known(source.names, known)) return true;
  // Without a key, only a declared join says that there are many.
  if (source.kind == Identity::Kind::unkeyed && !settled.empty() && !base::contains(source.references, settled))
    return true;

  // A band or a period, as in x BETWEEN valid_from AND valid_to.
  const auto is_own = [&](Attribute attribute) { return facts_[attribute].owners == Attributes{identity}; };
  return std::ranges::any_of(orderings_, [&](const auto& low) {
    if (!known[low.second] || !is_own(low.first)) return false;
    effort_.spend(orderings_.size());
    return std::ranges::any_of(orderings_, [&](const auto& high) {
      return high.first == low.second && high.second != low.first && is_own(high.second);
    });
  });
}

}  // namespace policy
