#include "server/database/connection/transaction.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include "policy/rewrite/mask_key.h"

namespace database {
namespace {

// This statement is itself read under the role's own settings, so it depends on none of them. Only what the validator,
// the encoding of values or a limit relies on is pinned: any more could change the answer that the role gets in psql.
// DateStyle keeps the role's order of day and month. JIT cannot be cancelled. A synchronized scan starts where the last
// one stopped, which may be at a hidden row. The cost gate's block is parsed twice if function bodies are checked.
std::string pinning_sql(bool is_local) {
  std::string sql;
  for (const char* setting :
       {"'statement_timeout', $1", "'search_path', $2", "'TimeZone', $3", "'standard_conforming_strings', 'on'",
        "'backslash_quote', 'safe_encoding'", "'DateStyle', 'ISO'", "'IntervalStyle', 'iso_8601'",
        "'extra_float_digits', '1'", "'bytea_output', 'hex'", "'quote_all_identifiers', 'off'",
        "'gin_fuzzy_search_limit', '0'", "'row_security', 'on'", "'jit', 'off'", "'synchronize_seqscans', 'off'",
        "'plan_cache_mode', 'auto'", "'lock_timeout', $4", "'idle_in_transaction_session_timeout', $5",
        "'check_function_bodies', 'off'", "'mcp_readonly_sql.step_0', $6"}) {
    sql += fmt::format("{} pg_catalog.set_config({}, {})", sql.empty() ? "SELECT" : ",", setting, is_local);
  }
  return sql;
}

const std::string pin_for_transaction = pinning_sql(true);
const std::string pin_for_session = pinning_sql(false);

// Each statement that sets something hands the row cap on to the next step's setting.
constexpr const char* set_and_hand_on =
    "SELECT WHERE pg_catalog.concat(pg_catalog.set_config($1, $2, true), pg_catalog.set_config($3, "
    "pg_catalog.current_setting($4), true)) IS NULL";

std::string setting_of_step(int step) { return "mcp_readonly_sql.step_" + std::to_string(step); }

// Ends a session whose client was paused between two round trips, and so frees its locks.
constexpr std::chrono::milliseconds longest_idle_time{10'000};

constexpr const char* select_backend = R"(
SELECT pg_catalog.pg_backend_pid() AS pid,
       CASE WHEN pg_catalog.to_regproc('pg_catalog.plpgsql_inline_handler') IS NULL THEN false
            ELSE pg_catalog.has_language_privilege('plpgsql', 'USAGE') END AS has_plpgsql)";

}  // namespace

void set_locally(Pipeline& pipeline, const std::string& setting, const std::string& value, Step step) {
  pipeline.queue_recurring("SELECT FROM pg_catalog.set_config($1, $2, true)", {setting, value}, std::move(step));
}

// A switch only discourages a step, so the steps that stand in for those must not be off too.
void turn_off_ordered_scans(Pipeline& pipeline) {
  pipeline.queue_recurring(R"(
SELECT pg_catalog.set_config('enable_indexscan', 'off', true), pg_catalog.set_config('enable_indexonlyscan', 'off', true),
       pg_catalog.set_config('enable_seqscan', 'on', true), pg_catalog.set_config('enable_bitmapscan', 'on', true),
       pg_catalog.set_config('enable_sort', 'on', true))");
}

void Transaction::begin_in(Pipeline& pipeline) {
  if (std::exchange(has_begun_, true)) return;
  Backend& backend = connection_.backend();
  const Parameters pins{std::to_string(guards_.timeout.count()),
                        guards_.search_path,
                        guards_.timezone,
                        std::to_string(lock_timeout.count()),
                        std::to_string(std::min(guards_.timeout + std::chrono::seconds(1), longest_idle_time).count()),
                        std::to_string(guards_.row_cap)};
  const bool pins_session = guards_.may_pin_session && only_reads() && backend.is_direct;
  if (pins_session && backend.pins != pins) pin_session(pipeline, pins);
  // An action must not act on a row that has changed since it compared its preview.
  pipeline.queue_recurring(only_reads() ? "BEGIN READ ONLY" : "BEGIN ISOLATION LEVEL REPEATABLE READ READ WRITE");
  if (!pins_session) pipeline.queue(pin_for_transaction, pins);
  int step = 0;
  const auto set = [&](const std::string& name, const std::string& value) {
    ++step;
    pipeline.queue_recurring(set_and_hand_on, {name, value, setting_of_step(step), setting_of_step(step - 1)});
  };
  if (!guards_.tenant_setting.empty()) set(guards_.tenant_setting, guards_.tenant);
  if (!guards_.mask_key.empty()) set(policy::mask_key_setting, guards_.mask_key);
  if (!backend.was_asked) ask_about_backend(pipeline);
  if (backend.has_prepared_plan) forget_plan_in(pipeline);
  if (guards_.reads_no_index_in_order) turn_off_ordered_scans(pipeline);
  backend.has_only_unordered_plans &= guards_.reads_no_index_in_order;
  const bool may_have_another_tenants =
      !guards_.tenant_setting.empty() && !(backend.is_direct && backend.tenant == guards_.tenant);
  if (may_have_another_tenants || (guards_.reads_no_index_in_order && !backend.has_only_unordered_plans))
    discard_plans_in(pipeline);
}

// A function's plans last for the session, with their scans, and the value that any IMMUTABLE call had for an earlier
// tenant.
void Transaction::discard_plans_in(Pipeline& pipeline) const {
  Backend& backend = connection_.backend();
  backend.tenant.reset();
  // Each mark lasts as long as a plan, and would now seem to tell of a change.
  for (auto& [ids, watched] : backend.watched) watched = {};
  pipeline.queue_recurring("DISCARD PLANS");
  pipeline.then([&backend, tenant = guards_.tenant, is_unordered = guards_.reads_no_index_in_order] {
    backend.tenant = tenant;
    backend.has_only_unordered_plans = is_unordered && backend.is_direct;
  });
}

// A rollback undoes whatever a function sets, so these stay as they are.
void Transaction::pin_session(Pipeline& pipeline, const Parameters& pins) const {
  Backend& backend = connection_.backend();
  backend.pins.clear();
  pipeline.queue("BEGIN READ ONLY");
  pipeline.queue(pin_for_session, pins);
  pipeline.queue("COMMIT");
  pipeline.then([&backend, pins] { backend.pins = pins; });
}

// A pooler must make up the process id that it hands out, since cancel requests come to it.
void Transaction::ask_about_backend(Pipeline& pipeline) const {
  const auto note = [&connection = connection_](Result result) {
    const Row row = Row::all_of(std::move(result)).at(0);
    connection.backend() = {.was_asked = true,
                            .is_direct = row.number("pid") == PQbackendPID(connection.handle()),
                            .has_plpgsql = row.flag("has_plpgsql")};
  };
  pipeline.queue(select_backend, {}, {.on_result = note});
}

void Transaction::end_in(Pipeline& pipeline, bool has_plan) {
  if (!only_reads()) return;
  // Under load, the further write costs more than it saves. Pgpool-II drops the connection if a flush follows an error.
  const Backend& backend = connection_.backend();
  if (backend.works_alone && backend.is_direct && backend.has_served) pipeline.await_no_further();
  if (has_plan) forget_plan_in(pipeline);
  pipeline.queue_recurring("ROLLBACK");
  pipeline.then([this] { has_begun_ = false; });
}

void Transaction::forget_plan_in(Pipeline& pipeline) const {
  pipeline.queue_recurring(std::string("DEALLOCATE ") + plan_name);
  pipeline.then([&backend = connection_.backend()] { backend.has_prepared_plan = false; });
}

void Transaction::roll_back() {
  if (std::exchange(has_begun_, false) && connection_.is_usable() && connection_.is_in_transaction()) {
    connection_.send_rollback();
  }
}

void Transaction::on_pinned_path(Pipeline& pipeline, const std::function<void()>& queue_queries) const {
  const std::string pinned = Guards().search_path;
  if (guards_.search_path == pinned) return queue_queries();
  set_locally(pipeline, "search_path", pinned);
  queue_queries();
  set_locally(pipeline, "search_path", guards_.search_path);
}

std::string Transaction::proven_row_cap() const {
  const int last_step = (guards_.tenant_setting.empty() ? 0 : 1) + (guards_.mask_key.empty() ? 0 : 1);
  return fmt::format("pg_catalog.current_setting('{}')::pg_catalog.int8", setting_of_step(last_step));
}

void Transaction::refuse_if_settings_were_lost(const SqlFailure& failure) {
  if (failure.sqlstate != "42704" ||
      std::string_view(failure.what()).find("mcp_readonly_sql.step_") == std::string_view::npos)
    return;
  throw base::Error(base::Code::unsafe_setup,
                    "A proxy sent the statement to another server than its settings, so it was not run.",
                    "An administrator must connect this server to one database host. In Pgpool-II, listing "
                    "mcp-readonly-sql:primary in app_name_redirect_preference_list does that.");
}

std::vector<Row> Transaction::query(const std::string& sql, const Parameters& parameters) {
  if (!has_begun_) {
    Pipeline pipeline(connection_);
    begin_in(pipeline);
    pipeline.run();
  }
  return connection_.query(sql, parameters);
}

}  // namespace database
