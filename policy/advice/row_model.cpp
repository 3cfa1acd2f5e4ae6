#include "policy/advice/row_model.h"

#include "base/text.h"
#include "policy/advice/advice.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

// The condition under which a measure is not null or zero: its FILTER, or the one WHEN of its CASE.
const Node& condition_of(const Node& call) {
  const Node& measure = without_casts(call["args"].at(0));
  const bool is_one_when = measure.is("CaseExpr") && !measure["arg"] && measure["args"].size() == 1 &&
                           (!measure["defresult"] || measure["defresult"].is("A_Const"));
  return is_one_when && !call["agg_filter"] ? measure["args"].at(0)["expr"] : call["agg_filter"];
}

bool has_units(const Source* source) {
  const auto has_unit = [](const ColumnNotes& notes) { return !notes.unit_column.empty(); };
  return source->view != nullptr && std::ranges::any_of(source->view->columns, has_unit);
}

// Most statements need no model, and are spared its cost.
bool needs_a_model(const BoundStatement& bound) {
  if (std::ranges::none_of(bound.calls(), [](const Expr* call) { return is_aggregate_call(*call->node); }))
    return false;
  if (std::ranges::any_of(bound.sources(), has_units)) return true;
  if (bound.sources().size() < 2) return false;
  const auto has_own_name = [](const Output& output) {
    return output.name != "count" && output.expression != nullptr && under_casts(*output.expression)["agg_star"];
  };
  const auto minds_repeats = [](const Expr* each) {
    const Node& call = *each->node;
    return is_aggregate_call(call) && !ignores_repeats(call) && (!call["agg_star"] || call["agg_filter"]);
  };
  return std::ranges::any_of(bound.calls(), minds_repeats) ||
         std::ranges::any_of(bound.queries(),
                             [&](const Query* query) { return std::ranges::any_of(query->outputs, has_own_name); });
}

}  // namespace

void find_wrong_aggregates(const BoundStatement& bound, Effort& effort, Warnings& warnings) {
  if (needs_a_model(bound)) RowModel(bound, effort, warnings).check_aggregates();
}

std::vector<std::size_t> proven_key(const BoundStatement& bound) {
  Effort effort;
  Warnings unused;
  try {
    return RowModel(bound, effort, unused).proven_key();
  } catch (const TooIntricate&) {
    return {};
  }
}

// Starts from all outputs, and drops each that the others can do without.
std::vector<std::size_t> RowModel::proven_key() {
  aim_ = Aim::key;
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

std::vector<const FromItem*> RowModel::outer_joins_to_many() {
  aim_ = Aim::outer_joins;
  relation(resolution_.root());
  return std::move(outer_joins_to_many_);
}

void RowModel::check(const Node& call, Level& level, const Attributes& group_keys) {
  Aggregate aggregate{call, level, group_keys, facts_[measure_of(call, level)]};
  if (aim_ != Aim::warnings) return;
  aggregate.repeats_evenly = base::is_any_of(aggregate.name(), {"avg", "mode", "percentile_disc"}) &&
                             repeats_evenly(aggregate.measure.owners, group_keys, level);
  const std::vector<std::pair<Attribute, Attribute>> conditions = equalities(condition_of(call), level);
  const std::size_t mark = dependencies_.mark();
  for (const auto& [a, b] : conditions) equate(a, b);
  check_repeats(aggregate);
  check_units(aggregate);
  dependencies_.forget_since(mark);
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
std::optional<Attribute> RowModel::repeater(const Attributes& owners, Attributes given, const Attributes& grain,
                                            Attribute first) {
  if (owners.empty()) return std::nullopt;
  const Attributes group_keys = given;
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
    if (all_known(grain, known)) return std::nullopt;
    return most_to_blame(grain, known, dependencies_.closure(group_keys, first));
  }
}

// Of the sources that are not settled: one that is joined to the measured rows, else to the group, else to neither.
std::optional<Attribute> RowModel::most_to_blame(const Attributes& grain, const Dependencies::Known& known,
                                                 const Dependencies::Known& by_group) const {
  std::optional<Attribute> joined_to_group;
  std::optional<Attribute> unjoined;
  const auto follows_rows = [&](Attribute column) { return known[column] && !by_group[column]; };
  for (const Attribute identity : grain) {
    if (known[identity]) continue;
    const Identity& source = identities_.at(identity);
    if (std::ranges::any_of(source.columns, follows_rows)) return identity;
    if (!joined_to_group && any_known(source.columns, known)) joined_to_group = identity;
    if (!unjoined && source.kind != Identity::Kind::unkeyed) unjoined = identity;
  }
  return joined_to_group ? joined_to_group : unjoined;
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
