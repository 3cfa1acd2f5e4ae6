#include <fmt/core.h>

#include "base/text.h"
#include "base/word_list.h"
#include "policy/advice/nouns.h"
#include "policy/advice/row_model.h"

namespace policy {

bool ignores_repeats(const Node& call) {
  static const base::WordList names(
      "any_value bit_and bit_or bool_and bool_or every jsonb_object_agg max min range_agg range_intersect_agg");
  const std::string_view name = call["funcname"].last_name();
  return names.contains(name) || (call["agg_distinct"] && !base::is_any_of(name, {"sum", "avg"}));
}

void RowModel::check_repeats(const Aggregate& aggregate) {
  const Facts& measure = aggregate.measure;
  if (ignores_repeats(aggregate.call)) return;
  if (measure.owners.empty()) return check_count(aggregate);
  const auto is_own_data = [&](Attribute owner) {
    return owner >= aggregate.level.first && identities_[owner].kind != Identity::Kind::list;
  };
  if (std::ranges::none_of(measure.owners, is_own_data)) return;
  if (aggregate.call["agg_distinct"]) return check_distinct(aggregate);
  if (aggregate.repeats_evenly) return;

  std::optional<Attribute> culprit = repeater(measure.owners, aggregate);
  const std::string rows = label_of(measure.owners);
  if (!culprit && !measure.repeated_by) return check_total(aggregate);
  const std::string what = culprit ? fmt::format("the join repeats each row of {}", rows)
                                   : fmt::format("a join inside {} repeats each value", rows);
  if (!culprit) culprit = measure.repeated_by;
  warn_of_fan_out(aggregate, fmt::format("{} once for every matching row of {}", what, identities_[*culprit].label),
                  aggregate.name() == "count" ? fmt::format("Use {}, or count(*) if you mean the joined rows",
                                                            distinct_count_of(measure.owners))
                                              : way_to_join_once(*culprit));
}

void RowModel::check_count(const Aggregate& aggregate) {
  const std::optional<Attribute> counted = counted_source(aggregate);
  // Nobody counts the one row that a group is about.
  if (!counted || dependencies_.closure(aggregate.group_keys, aggregate.level.first)[*counted]) return;
  const std::optional<Attribute> culprit = repeater({*counted}, aggregate);
  if (!culprit) return;
  warn_of_fan_out(aggregate,
                  fmt::format("it counts each row of {} once for every matching row of {}", label_of({*counted}),
                              identities_[*culprit].label),
                  fmt::format("Use {}, unless you mean the joined rows", distinct_count_of({*counted})));
}

// A count of rows measures no source. It is plainly of one if it is named after it, or if it tests only that one, and
// the finer sources come later in FROM.
std::optional<Attribute> RowModel::counted_source(const Aggregate& aggregate) {
  Level& level = aggregate.level;
  const auto found = level.outputs_of_aggregates.find(&aggregate.call);
  if (found == level.outputs_of_aggregates.end() || aggregate.call["agg_distinct"] ||
      !base::is_any_of(aggregate.name(), {"count", "sum"})) {
    return std::nullopt;
  }
  const Output& output = *found->second;
  const std::string noun = &under_casts(*output.expression) == &aggregate.call ? counted_noun(output.name) : "";
  const Attributes tested = owners_of(inputs_of(aggregate.call, level));
  Attributes named;
  bool mentions_another = false;
  for (const Attribute identity : level.grain) {
    effort_.spend(Effort::steps_for_a_node + tested.size());
    const View* view = identities_[identity].view;
    if (view == nullptr) continue;
    if (!noun.empty() && noun_of(*view) == noun) named.push_back(identity);
    mentions_another |= !base::contains(tested, identity) && has_noun(output.name, noun_of(*view));
  }
  if (named.size() == 1) return named[0];
  if (mentions_another || tested.size() != 1 || identities_[tested[0]].view == nullptr) return std::nullopt;
  const auto place = std::ranges::find(level.grain, tested[0]);
  if (place == level.grain.end() || repeater(tested, {}, {level.grain.begin(), place}, level.first))
    return std::nullopt;
  return tested[0];
}

// DISTINCT as a cure for repeats, which is one only where equal values mean the same row.
void RowModel::check_distinct(const Aggregate& aggregate) {
  Level& level = aggregate.level;
  const Attributes& owners = aggregate.measure.owners;
  Attributes given = inputs_of(aggregate.call, level);
  append(given, aggregate.group_keys);
  for (const Attribute owner : owners) append(given, facts_[owner].presence);
  if (level.grain.size() < 2 || all_known(owners, dependencies_.closure(given, level.first))) return;
  const std::optional<Attribute> culprit = repeater(owners, aggregate);
  warn_of_fan_out(aggregate,
                  fmt::format("DISTINCT also drops different rows of {} that have equal values", label_of(owners)),
                  culprit ? fmt::format("Leave out DISTINCT, and aggregate {} in a subquery before joining",
                                        identities_[*culprit].label)
                          : "Leave out DISTINCT");
}

// Sums that are each right can still share rows, and then so does their sum.
void RowModel::check_total(const Aggregate& aggregate) {
  const Total& total = aggregate.measure.total;
  if (aggregate.name() != "sum" || total.rows.empty()) return;
  Attributes given = aggregate.group_keys;
  append(given, total.rows);
  for (const Attribute row : total.rows) append(given, facts_[row].presence);
  if (dependencies_.closure(given, aggregate.level.first)[total.group]) return;
  Attributes grain = total.grain;
  append(grain, aggregate.level.grain);
  const std::optional<Attribute> culprit = repeater(total.rows, aggregate.group_keys, grain, aggregate.level.first);
  if (!culprit) return;
  warnings_.add(WarningCode::fan_out,
                fmt::format("The sum of these groups is likely wrong: they overlap, since the join to {1} can "
                            "put one row of {0} in several. Take the total from {0} without that join.",
                            label_of(total.rows), identities_[*culprit].label));
}

void RowModel::warn_of_fan_out(const Aggregate& aggregate, const std::string& cause, const std::string& cure) {
  const Column* column = aggregate.measure.column;
  const std::string measure = column == nullptr          ? ""
                              : column->facts != nullptr ? " of " + quote_identifier(column->name)
                                                         : " of " + spelled(*column);
  warnings_.add(WarningCode::fan_out,
                fmt::format("The {}{} is likely wrong: {}. {}.", aggregate.name(), measure, cause, cure));
}

std::string RowModel::distinct_count_of(const Attributes& owners) const {
  const Column* key = owners.size() == 1 ? identities_.at(owners[0]).key : nullptr;
  return fmt::format("count(DISTINCT {})", key != nullptr ? spelled(*key) : "its key");
}

std::string RowModel::way_to_join_once(Attribute culprit) const {
  const Identity& source = identities_.at(culprit);
  return source.is_grouped
             ? fmt::format("Group {} by only the columns that it is joined on", source.label)
             : fmt::format("Aggregate {} in a subquery before joining, or only test it with EXISTS", source.label);
}

}  // namespace policy
