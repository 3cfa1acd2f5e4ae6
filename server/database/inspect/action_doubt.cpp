#include "server/database/inspect/action_doubt.h"

#include <algorithm>

#include "base/text.h"
#include "policy/rewrite/rules.h"

namespace database {
namespace {

constexpr const char* select_returned_columns = R"(
WITH RECURSIVE returned(type) AS (
  SELECT type FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace,
                   unnest(prorettype || proallargtypes, 'o'::"char" || proargmodes) part(type, mode)
  WHERE nspname = $1 AND proname = $2 AND mode IN ('o', 'b', 't')
  UNION
  SELECT part FROM returned JOIN pg_type t ON t.oid = type,
                   unnest(typelem || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid) || typbasetype) part)
SELECT nspname AS schema, relname AS name, attname AS column_name
FROM returned JOIN pg_type t ON t.oid = type JOIN pg_class c ON c.oid = typrelid AND relkind <> 'c'
JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped)";

}  // namespace

ReturnedColumns columns_returned_by(Transaction& transaction, const policy::Action& action) {
  ReturnedColumns returned;
  for (const Row& row : transaction.query(select_returned_columns, {action.function.schema, action.function.name}))
    returned[{row.text("schema"), row.text("name")}].push_back(row.text("column_name"));
  return returned;
}

std::optional<policy::Doubt> doubt_about_result(const policy::Action& action, const ReturnedColumns& returned,
                                                const policy::Catalog& catalog, const FactsIfServed& facts_of) {
  const auto is_all_shown = [&](const auto& relation) {
    const policy::View* entry = catalog.views.entry_for(relation.first);
    const auto facts = entry != nullptr && entry->sql.empty() ? facts_of(*entry) : nullptr;
    return facts && std::ranges::all_of(relation.second, [&](const std::string& name) {
             const auto column = std::ranges::find(facts->columns, name, &policy::ColumnFacts::name);
             return column != facts->columns.end() && column->readable && !entry->keeps_back(name);
           });
  };
  if (std::ranges::all_of(returned, is_all_shown)) return std::nullopt;
  constexpr const char* code = "RULES_BYPASSED";
  return policy::Doubt{
      .code = code,
      .message =
          action.name + " would return whole rows of a table that is not served, or has columns that are kept back.",
      .remedy = "Have its function return only what may be shown, as with RETURNS TABLE (id bigint, status text).",
      .is_accepted = catalog.accepts(code, action.name)};
}

Sight sight_of(const policy::Statement& preview, const policy::Catalog& catalog,
               const std::function<const policy::ViewFacts&(const policy::View&)>& facts_of) {
  Sight sight;
  // With a tenant, any other custom setting must be unset for both roles.
  const auto add = [&](const policy::ViewFacts& facts) {
    if (!facts.lineage) return;
    base::insert_all(sight.policies, facts.lineage->policies_of_role);
    sight.depends_on_session |= facts.lineage->reads_role || (!catalog.tenant && !facts.lineage->switches.empty());
  };
  for (const policy::View* view : preview.views()) {
    policy::for_each_filter_node(*view, [&](const policy::Node& node) {
      const std::string_view call = node["funcname"].last_name();
      const std::string_view keyword = node.is("SQLValueFunction") ? node["op"].text() : "";
      sight.depends_on_session |= keyword.ends_with("USER") || keyword.ends_with("ROLE") || call == "pg_has_role" ||
                                  (!catalog.tenant && call == "current_setting");
    });
    const policy::ViewFacts& facts = facts_of(*view);
    add(facts);
    if (!facts.governed) continue;
    for (const auto& [relation, behind] : facts.governed->relations) add(*behind);
  }
  return sight;
}

// Whether the two previews agree would then tell of rows that only one role sees.
std::optional<policy::Doubt> doubt_about_preview(const policy::Action& action, const policy::Catalog& catalog,
                                                 const Sight& reader, const Sight& writer) {
  if (reader.policies == writer.policies && !reader.depends_on_session) return std::nullopt;
  constexpr const char* code = "SKIPS_ROW_SECURITY";
  return policy::Doubt{.code = code,
                       .message = action.name + " may find other rows for its preview than the role that reads does.",
                       .remedy =
                           "Give both roles the same policies for SELECT on the preview's tables, and let no rule "
                           "there read the role or a setting but the tenant's.",
                       .is_accepted = catalog.accepts(code, action.name)};
}

}  // namespace database
