// PostgreSQL sorts to find equal values, and the rows then come in that order. So what a GROUP BY, DISTINCT, UNION,
// window or join compares cannot be hidden or masked above it.

#include "policy/secrecy/doubts.h"

namespace policy {
namespace {

// By an index that a refresh happened to read, and not by a step of the view's.
bool is_stored_by_what_is_not_granted(const Listed& listed, const RelationColumn& column) {
  const Lineage* lineage = listed.facts.lineage.get();
  const auto shows_it = [&](const ColumnLineage& each) { return each.sources.contains(column); };
  return lineage != nullptr && !lineage->columns_read.contains(column) &&
         std::ranges::none_of(lineage->columns, shows_it) && listed.is_not_granted(column);
}

bool sorts_by_a_secret(const Listed& listed) {
  const Sources& sorted_by = listed.scans().sorted_by;
  if (sorted_by.empty()) return false;
  const Sources own = secrets_of(listed);
  // An entry's own `sql` may read what other entries hide.
  const Lineage* lineage = listed.facts.lineage.get();
  return std::ranges::any_of(
      lineage != nullptr ? lineage->with_relatives(sorted_by) : sorted_by, [&](const RelationColumn& column) {
        return (own.contains(column) || (lineage != nullptr && listed.kept_back.keeper_of(column) != nullptr) ||
                is_stored_by_what_is_not_granted(listed, column)) &&
               !listed.holds_only_the_tenant(column);
      });
}

}  // namespace

void add_order_given_away(const Listed& listed, std::vector<Doubt>& doubts) {
  if (!sorts_by_a_secret(listed)) return;
  doubts.push_back(
      {"RULES_BYPASSED",
       listed.view.name +
           " groups, ranks or joins by a column that is hidden or masked, so the order of its rows tells of it.",
       "List a view without that column."});
}

}  // namespace policy
