#include "server/database/connection/transaction.h"

#include "server/database/connection/failure.h"

namespace database {
namespace {

// This statement is itself read under the role's own settings, so it depends on none of them. Only what the validator,
// the encoding of values or a limit relies on is pinned: any more could change the answer that the role gets in psql.
// DateStyle keeps the role's order of day and month. JIT cannot be cancelled.
const std::string pin_settings = [] {
  std::string sql =
      "SELECT pg_catalog.set_config('statement_timeout', $1, true), "
      "pg_catalog.set_config('search_path', $2, true), pg_catalog.set_config('TimeZone', $3, true)";
  for (const char* setting :
       {"'standard_conforming_strings', 'on'", "'backslash_quote', 'safe_encoding'", "'DateStyle', 'ISO'",
        "'IntervalStyle', 'iso_8601'", "'extra_float_digits', '1'", "'bytea_output', 'hex'",
        "'quote_all_identifiers', 'off'", "'gin_fuzzy_search_limit', '0'", "'row_security', 'on'", "'jit', 'off'",
        "'plan_cache_mode', 'auto'"}) {
    sql.append(", pg_catalog.set_config(").append(setting).append(", true)");
  }
  return sql + ", CASE WHEN pg_catalog.textne($4, '') THEN pg_catalog.set_config($4, $5, true) END";
}();

constexpr const char* pin_name = "mcp_pin";

}  // namespace

Transaction::~Transaction() {
  if (!has_begun_ || !connection_.is_usable() || !connection_.is_in_transaction()) return;
  try {
    connection_.query("ROLLBACK");
  } catch (const SqlFailure&) {
    connection_.discard();
  }
}

void Transaction::begin_in(Pipeline& pipeline) {
  if (std::exchange(has_begun_, true)) return;
  // An action must not act on a row that has changed since it compared its preview.
  pipeline.queue_own(guards_.is_an_actions ? "BEGIN ISOLATION LEVEL REPEATABLE READ READ WRITE" : "BEGIN READ ONLY");
  pipeline.queue_forgetting(plan_name);
  const Parameters values{std::to_string(guards_.timeout.count()), guards_.search_path, guards_.timezone,
                          guards_.tenant_setting, guards_.tenant};
  if (!connection_.is_direct()) return pipeline.queue_own(pin_settings, values);
  // Parsing it takes three times as long as running it.
  pipeline.queue_preparing(pin_name, pin_settings);
  pipeline.queue_own_prepared(pin_name, values);
}

void Transaction::end_in(Pipeline& pipeline) const {
  if (guards_.is_an_actions) return;
  pipeline.queue_own("ROLLBACK");
  pipeline.queue_forgetting(plan_name);
}

std::vector<Row> Transaction::query(const std::string& sql, const Parameters& parameters) {
  if (!has_begun_) {
    Pipeline pipeline(connection_);
    begin_in(pipeline);
    pipeline.send();
    pipeline.next();
  }
  return connection_.query(sql, parameters);
}

std::vector<Row> Transaction::query_on_pinned_path(const std::string& sql, const Parameters& parameters) {
  constexpr const char* set_path = "SELECT pg_catalog.set_config('search_path', $1, true)";
  const std::string pinned = Guards().search_path;
  if (guards_.search_path == pinned) return query(sql, parameters);
  query(set_path, {pinned});
  std::vector<Row> rows = query(sql, parameters);
  query(set_path, {guards_.search_path});
  return rows;
}

}  // namespace database
