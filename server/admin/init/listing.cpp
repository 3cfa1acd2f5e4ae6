#include "server/admin/init/listing.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/relations/connection.h"

namespace admin {
namespace {

// Not partitions, and not what an extension brought. Nor our own audit table and ledger, which hold all tenants' calls.
constexpr const char* select_listable = R"(
WITH of_extensions AS (SELECT classid, objid FROM pg_depend WHERE deptype = 'e')
SELECT c.oid AS id, n.nspname AS schema, c.relname AS name, c.relkind IN ('v', 'm') AS is_view,
       has_any_column_privilege(c.oid, 'SELECT') AND (named OR has_schema_privilege(n.oid, 'USAGE')) AS is_readable
FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace, LATERAL (SELECT cardinality($1::name[]) > 0) s(named)
WHERE CASE WHEN named THEN n.nspname = ANY ($1::name[])
           ELSE NOT starts_with(n.nspname, 'pg_') AND n.nspname <> 'information_schema'
                AND (n.tableoid, n.oid) NOT IN (TABLE of_extensions) END
  AND c.relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT c.relispartition AND (c.tableoid, c.oid) NOT IN (TABLE of_extensions)
  AND (n.nspname, c.relname) <> ('mcp_actions', 'ledger')
  AND NOT (c.relname = 'audit_events' AND
           ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum) = '{id,recorded_at,event}')
ORDER BY n.nspname, c.relname)";

// As it is stored or, failing that, as it is spelled in SQL.
Names stored_names(database::Transaction& transaction, const Names& schemas) {
  if (schemas.empty()) return {};
  Names existing;
  for (const database::Row& row : transaction.query("SELECT nspname FROM pg_namespace")) {
    existing.push_back(row.text("nspname"));
  }
  Names stored;
  for (const std::string& schema : schemas) {
    stored.push_back(base::contains(existing, schema) ? schema
                                                      : policy::parse_name(schema).value_or(policy::Name()).name);
    if (base::contains(existing, stored.back())) continue;
    const std::string meant = base::nearest(schema, existing);
    throw std::runtime_error(
        fmt::format("there is no schema {}{}", schema, meant.empty() ? "" : "; did you mean " + meant + "?"));
  }
  return stored;
}

// After a mismatch, the last star takes one more byte.
bool matches(std::string_view pattern, std::string_view text) {
  std::size_t at = 0;
  std::size_t after_star = std::string_view::npos;
  std::size_t star_end = 0;
  for (std::size_t i = 0; i < text.size();) {
    if (at < pattern.size() && pattern[at] == '*') {
      after_star = ++at;
      star_end = i;
    } else if (at < pattern.size() && pattern[at] == text[i]) {
      ++at;
      ++i;
    } else if (after_star != std::string_view::npos) {
      at = after_star;
      i = ++star_end;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', at) == std::string_view::npos;
}

}  // namespace

std::vector<Listable> list_relations(database::Connection& connection, const Selection& selection) {
  database::Transaction transaction(connection, patient);
  const std::string schemas = database::array_of(stored_names(transaction, selection.schemas));
  std::vector<Listable> found;
  for (const database::Row& row : transaction.query(select_listable, {schemas})) {
    Listable relation{
        row.id("id"), {row.text("schema"), row.text("name")}, row.flag("is_view"), row.flag("is_readable")};
    const bool is_wanted = relation.is_view || selection.with_tables || selection.schemas.empty();
    if (is_wanted && !is_excluded(relation.name, selection.exclude)) found.push_back(std::move(relation));
  }
  return found;
}

bool is_excluded(const policy::Name& name, const Names& patterns) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) {
    const bool has_schema = base::contains(pattern, '.');
    return matches(pattern, has_schema ? name.schema + '.' + name.name : name.name) ||
           matches(pattern, has_schema ? quote_name(name) : policy::quote_identifier(name.name));
  });
}

}  // namespace admin
