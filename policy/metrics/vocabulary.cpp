#include "policy/metrics/vocabulary.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/metrics/definitions.h"

namespace policy {

using base::Code;
using base::Error;

Vocabulary::Vocabulary(const std::vector<const Metric*>& asked, const Catalog& catalog, const FactSource& facts_of)
    : catalog_(catalog), facts_of_(facts_of), paths_(catalog.views) {
  for (const Metric* metric : asked) add(*metric, {});
}

// `above` are the formulas through which it was reached.
void Vocabulary::add(const Metric& metric, std::vector<const Metric*> above) {
  base::add_once(metrics_, &metric);
  above.push_back(&metric);
  if (metric.view == nullptr) {
    const Formula formula(metric, catalog_);
    for (const Metric* term : formula.terms()) add(*term, above);
    return;
  }
  base::add_once(aggregates_, &metric);
  std::erase_if(above, [](const Metric* each) { return !each->dimensions; });
  if (above.empty() && !catalog_.free_form_sql) above.push_back(&metric);
  for (const Metric* owner : above) restrict(*owner, metric);
}

void Vocabulary::restrict(const Metric& owner, const Metric& aggregate) {
  const auto is_it = [&](const Restriction& known) { return known.owner == &owner && known.aggregate == &aggregate; };
  if (std::ranges::any_of(restrictions_, is_it)) return;
  Restriction& restriction = restrictions_.emplace_back(Restriction{&owner, &aggregate});
  const View* home = home_of(owner, catalog_);
  for (const std::string& name : owner.dimensions.value_or(std::vector<std::string>()))
    restriction.allowed.push_back(dimension_named(split_name(name), catalog_.views, home));
}

// The same whether or not there is such a column.
void Vocabulary::refuse(const std::string& name, const Restriction& restriction) const {
  std::vector<std::string> choices;
  if (!restriction.aggregate->time.empty()) choices.emplace_back("day, week, month, quarter, year");
  for (const Dimension& each : restriction.allowed) choices.push_back(spelling_of(each, catalog_.views));
  const std::string& owner = restriction.owner->name;
  throw Error(Code::invalid_argument, fmt::format("{} is not a dimension of {}.", base::abbreviate(name), owner),
              choices.empty() ? fmt::format("{} has none: ask for it without by and where.", owner)
                              : fmt::format("{} can take {}.", owner, base::join(choices, ", ", 50)));
}

Dimension Vocabulary::dimension(const NameParts& parts) {
  if (is_restricted()) return listed(parts);
  return parts.size() == 1 ? bare(parts[0]) : dimension_named(parts, catalog_.views);
}

// Its errors name no view or column beyond the lists, which may be all that the caller is to know.
Dimension Vocabulary::listed(const NameParts& parts) const {
  std::optional<Dimension> named;
  try {
    if (parts.size() > 1) named = dimension_named(parts, catalog_.views);
  } catch (const Error&) {
    refuse(base::join(parts, "."), restrictions_.front());
  }
  std::vector<Dimension> candidates;
  for (const Restriction& restriction : restrictions_) {
    bool has_it = false;
    for (const Dimension& each : restriction.allowed) {
      if (named ? !named->ends_like(each) : !same_but_for_case(each.column, parts[0])) continue;
      has_it = true;
      base::add_once(candidates, {.start = &each.view(), .column = each.column});
    }
    if (!has_it) refuse(base::join(parts, "."), restriction);
  }
  if (!named) return only_one(parts[0], candidates);
  named->column = candidates.front().column;
  return *named;
}

// A column of the metrics' own views or, if they have none of that name, of any that is joined to them.
Dimension Vocabulary::bare(const std::string& column) {
  std::vector<const View*> own;
  for (const Metric* aggregate : aggregates_) base::add_once(own, aggregate->view);
  std::vector<std::string> known;
  for (const std::vector<const View*>& views : {own, views_joined_to(*own.front())}) {
    load_columns(views);
    std::vector<Dimension> candidates;
    for (const View* view : views) {
      if (stored_name(*view, column)) candidates.push_back({.start = view, .column = column});
      known.insert(known.end(), columns_[view].begin(), columns_[view].end());
    }
    if (!candidates.empty()) return only_one(column, candidates);
  }
  if (find_metric(catalog_, column) != nullptr) {
    throw Error(Code::invalid_argument, fmt::format("{} is a metric, and by and where take columns.", column),
                "For its highest or lowest groups, use order_by and limit.");
  }
  const std::string meant = base::nearest(column, known);
  throw Error(Code::invalid_argument,
              fmt::format("Neither {} nor a view that is joined to it has a column {}.", own.front()->name,
                          base::abbreviate(column)),
              (meant.empty() ? "" : fmt::format("Did you mean {}? ", quote_identifier(meant))) +
                  "Name a view.column that describe_view shows, or day, week, month, quarter or year. Text goes in "
                  "single quotes.");
}

Dimension Vocabulary::only_one(const std::string& column, const std::vector<Dimension>& candidates) const {
  if (candidates.size() == 1) return candidates.front();
  std::vector<std::string> choices;
  choices.reserve(candidates.size());
  for (const Dimension& each : candidates) choices.push_back(spelling_of(each, catalog_.views));
  throw Error(Code::invalid_argument, fmt::format("Several views have a column {}.", column),
              fmt::format("Write {}.", base::join(choices, " or ", 10)));
}

// A listed dimension also chooses the path for a caller who names only its end.
Reached Vocabulary::reach_asked(const Metric& aggregate, const Dimension& dimension) {
  std::optional<Dimension> chosen;
  for (const Restriction& restriction : restrictions_) {
    if (restriction.aggregate != &aggregate) continue;
    const Dimension wanted = chosen.value_or(dimension);
    std::vector<Dimension> candidates;
    for (const Dimension& each : restriction.allowed) {
      if (!each.ends_like(wanted)) continue;
      if (wanted.steps.empty() || paths_.path(aggregate, each) == paths_.path(aggregate, wanted))
        candidates.push_back(each);
    }
    if (base::contains(candidates, wanted)) candidates = {wanted};
    if (candidates.empty()) refuse(spelling_of(wanted, catalog_.views), restriction);
    chosen = only_one(wanted.column, candidates);
  }
  return reach(aggregate, chosen.value_or(dimension));
}

Reached Vocabulary::reach(const Metric& aggregate, const Dimension& dimension) {
  JoinPath path = paths_.path(aggregate, dimension);
  const View& view = dimension.view();
  if (std::optional<std::string> column = stored_name(view, dimension.column)) return {std::move(path), *column};
  const std::string meant = base::nearest(dimension.column, columns_[&view]);
  std::string hint = meant.empty() ? fmt::format("Its columns are {}.", base::join(columns_[&view], ", ", 30))
                                   : fmt::format("Did you mean {}?", quote_identifier(meant));
  throw Error(Code::invalid_argument,
              fmt::format("{} has no column {}.", view.name, base::abbreviate(dimension.column)),
              catalog_.free_form_sql ? hint : "Tell the administrator.");
}

Reached Vocabulary::reach_period(const Metric& aggregate, const std::string& period) {
  if (aggregate.time.empty()) {
    std::vector<std::string> timed;
    for (const Metric& metric : catalog_.metrics) {
      if (!metric.time.empty()) timed.push_back(metric.name);
    }
    throw Error(Code::invalid_argument, fmt::format("{} has no time, and so no {}.", aggregate.name, period),
                "Ask for it in all, or by a view.column." +
                    (timed.empty() ? "" : fmt::format(" These have a time: {}.", base::join(timed, ", ", 20))));
  }
  Reached time = reach(aggregate, dimension_named(split_name(aggregate.time), catalog_.views, aggregate.view));
  time.period = period;
  return time;
}

void Vocabulary::load_columns(std::vector<const View*> views) {
  std::erase_if(views, [&](const View* view) { return columns_.contains(view); });
  if (views.empty()) return;
  const DatabaseFacts facts = facts_of_(views);
  for (const View* view : views) {
    std::vector<std::string>& names = columns_[view];
    for (const ColumnFacts& column : facts.views.at(view)->columns) {
      if (column.readable && view->shows(column.name)) names.push_back(column.name);
    }
  }
}

// As it was written or, failing that, as SQL folds it.
std::optional<std::string> Vocabulary::stored_name(const View& view, const std::string& column) {
  load_columns({&view});
  for (const std::string& name : {column, base::ascii_lower(column)}) {
    if (base::contains(columns_[&view], name)) return name;
  }
  return std::nullopt;
}

}  // namespace policy
