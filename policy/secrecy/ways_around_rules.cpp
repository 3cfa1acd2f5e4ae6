// Rules belong to one entry, so the same values and rows may be reached without them: through a view, a partition, a
// parent, a generated column or a column of the table's row type. An entry's own `sql` is deliberate, and is let be.

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "policy/secrecy/doubts.h"

namespace policy {
namespace {

void add_columns_given_away(const Listed& listed, std::vector<Doubt>& doubts) {
  const Lineage& lineage = *listed.facts.lineage;
  std::map<std::string, std::vector<std::string>> given_away;  // By the entry that keeps them back.
  for (const ColumnLineage& column : lineage.columns) {
    if (column.sources.empty() && lineage.relatives.empty()) continue;
    if (!listed.shows_raw(column.name)) continue;
    for (const RelationColumn& source : lineage.descent_of(column)) {
      if (const View* keeper = listed.kept_back.keeper_of(source))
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
                      listed.view.name + " could show what is hidden elsewhere: it reads statistics or other sessions' "
                                         "statements, runs SQL from a text, or "
                                         "is too deeply nested to follow.",
                      "Take it out of the catalog."});
  }
  add_columns_given_away(listed, doubts);
  add_rows_given_away(listed, doubts);
}

}  // namespace policy
