// Rules belong to one entry, so the same values and rows may be reached without them: through a view, a partition, a
// parent, a generated column or a column of the table's row type. An entry's own `sql` is deliberate, and is let be.

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "policy/secrecy/doubts.h"

namespace policy {
namespace {

using ColumnsKeptBack = std::map<RelationColumn, const View*>;

// The one column of a table that it is computed from, as trim(ssn) is, apart from those that the entry shows.
std::optional<RelationColumn> secret_input_of(const ColumnLineage& column, const Lineage& lineage, const View& view) {
  std::set<RelationColumn> inputs = column.sources;
  std::erase_if(inputs, [&](const RelationColumn& input) { return !lineage.tables.contains(input.relation); });
  for (const ColumnLineage& other : lineage.columns) {
    if (view.keeps_back(other.name)) continue;
    for (const ScanColumn& origin : other.origins) inputs.erase(lineage.named(origin));
  }
  return inputs.size() == 1 ? std::optional(*inputs.begin()) : std::nullopt;
}

// The tables' columns that a view's entry names under `hide` or `mask`, where the table has no entry to speak for them.
ColumnsKeptBack kept_back_by_views(const Listed& listed) {
  const Views& views = listed.around.catalog.views;
  ColumnsKeptBack kept;
  for (const View& other : views) {
    if (!other.sql.empty() || (other.hide.empty() && other.masks.empty())) continue;
    const std::shared_ptr<const Lineage>& lineage = listed.around.relation_of(other).lineage;
    if (!lineage || lineage->relations.size() == 1) continue;
    for (const ColumnLineage& column : lineage->columns) {
      if (!base::contains(other.hide, column.name) && other.mask_on(column.name) == nullptr) continue;
      for (const ScanColumn& origin : column.origins) kept.emplace(lineage->named(origin), &other);
      if (const auto input = secret_input_of(column, *lineage, other)) kept.emplace(*input, &other);
    }
  }
  return kept;
}

void add_columns_given_away(const Listed& listed, std::vector<Doubt>& doubts) {
  const Lineage& lineage = *listed.facts.lineage;
  const bool is_a_plain_table = lineage.relations.size() == 1 && lineage.relatives.empty();
  const ColumnsKeptBack of_other_views = is_a_plain_table ? ColumnsKeptBack() : kept_back_by_views(listed);
  const auto keeper_of = [&](const RelationColumn& source) -> const View* {
    if (const View* entry = listed.around.catalog.views.entry_for(source.relation)) {
      return entry->keeps_back(source.column) ? entry : nullptr;
    }
    const auto found = of_other_views.find(source);
    return found == of_other_views.end() ? nullptr : found->second;
  };
  std::map<std::string, std::vector<std::string>> given_away;  // By the entry that keeps them back.
  for (const ColumnLineage& column : lineage.columns) {
    if (column.sources.empty() && lineage.relatives.empty()) continue;
    if (!listed.shows_raw(column.name)) continue;
    for (const RelationColumn& source : lineage.descent_of(column)) {
      if (const View* keeper = keeper_of(source))
        base::add_once(given_away[keeper->name], quote_identifier(column.name));
    }
  }
  for (const auto& [keeper, columns] : given_away) {
    doubts.push_back({"RULES_BYPASSED",
                      fmt::format("{} shows, in {}, what the entry of {} hides or masks.", listed.view.name,
                                  base::join(columns, ", ", 10), keeper),
                      "Hide or mask that here too."});
  }
}

}  // namespace

void add_ways_around_rules(const Listed& listed, std::vector<Doubt>& doubts) {
  add_order_given_away(listed, doubts);
  if (!listed.view.sql.empty() || !listed.facts.lineage) return;
  const Catalog& catalog = listed.around.catalog;
  if (listed.facts.lineage->is_untraceable &&
      (catalog.tenant || std::ranges::any_of(catalog.views, &View::has_rules))) {
    doubts.push_back({"RULES_BYPASSED",
                      listed.view.name + " could show what is hidden elsewhere: it reads statistics, exports XML, or "
                                         "is too deeply nested to follow.",
                      "Take it out of the catalog."});
  }
  add_columns_given_away(listed, doubts);
  add_rows_given_away(listed, doubts);
}

}  // namespace policy
