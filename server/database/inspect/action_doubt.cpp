#include "server/database/inspect/action_doubt.h"

#include <algorithm>

namespace database {
namespace {

// Of each table or view whose row type is in the result, at any depth.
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

std::optional<policy::Doubt> doubt_about_result(Transaction& transaction, const policy::Action& action,
                                                const policy::Catalog& catalog) {
  const auto is_kept_back = [&](const Row& row) {
    const policy::View* entry = catalog.views.entry_for({row.text("schema"), row.text("name")});
    return entry == nullptr || entry->keeps_back(row.text("column_name"));
  };
  const std::vector<Row> columns =
      transaction.query(select_returned_columns, {action.function.schema, action.function.name});
  if (std::ranges::none_of(columns, is_kept_back)) return std::nullopt;
  constexpr const char* code = "RULES_BYPASSED";
  return policy::Doubt{
      .code = code,
      .message =
          action.name + " would return whole rows of a table that is not listed, or has hidden or masked columns.",
      .remedy = "Have its function return only what may be shown, as with RETURNS TABLE (id bigint, status text).",
      .is_accepted = catalog.accepts(code, action.name)};
}

}  // namespace database
