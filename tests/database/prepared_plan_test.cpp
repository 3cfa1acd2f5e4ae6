// On a direct connection, the plan whose cost was checked is the one that runs. Nothing of it may reach another call.

#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace prepared_plan_test {

using test::Json;

namespace {

constexpr const char* views = R"(
  CREATE VIEW agent.prepared AS SELECT name, generic_plans + custom_plans AS uses FROM pg_prepared_statements;
  CREATE VIEW agent.changing AS SELECT 1 AS value;
  GRANT SELECT ON agent.prepared, agent.changing TO agent_ro)";

const std::string catalog = R"(
version: 1
tenant: {}
limits: {max_cell_chars: 10, max_cost: 5000}
views: [{name: agent.prepared}, {name: agent.changing}, {name: agent.orders}]
queries: [{name: plans, parameters: [{name: name, type: text}], sql: SELECT * FROM prepared WHERE name = $1}]
)";

}  // namespace

TEST_CASE("a call's plan is explained, run, and then forgotten however the call ends") {
  test::Database db(views);
  test::Server server(db.url(), catalog);
  for (const auto& [sql, outcome] : std::vector<std::pair<std::string, std::string>>{
           {"SELECT 1", "ok"},
           {"SELECT 1 / 0", "INVALID_QUERY"},
           {"SELECT 1 / (id - id) FROM orders", "INVALID_QUERY"},
           {"SELECT 1 + 'a'::text", "INVALID_QUERY"},
           {"SELECT count(*) FROM orders a, orders b, orders c", "COST_EXCEEDED"}}) {
    CAPTURE(sql);
    CHECK(server.outcome(sql) == outcome);
    CHECK(server.value("SELECT uses FROM prepared WHERE name = 'mcp_plan'") == 2);
    CHECK(server.call("plans", {{"name", "mcp_plan"}})["row_count"] == 0);
  }
}

TEST_CASE("the same statement gives each tenant its own rows") {
  test::Database db(views);
  test::Server server(db.url(), catalog);
  for (const std::string tenant : {"1", "2", "1"}) {
    server.tenant = tenant;
    CHECK(server.value("SELECT sum(total_cents)::bigint FROM orders").dump() ==
          db.value("SELECT sum(total_cents) FROM shop.orders WHERE tenant_id = " + tenant));
  }
}

TEST_CASE("a column that has just changed its type is clipped by its real one") {
  test::Database db(views);
  test::Server server(db.url(), catalog);
  CHECK(server.value("SELECT value FROM changing") == 1);

  db.run(R"(DROP VIEW agent.changing;
            CREATE VIEW agent.changing AS SELECT repeat('x', 2000000 + n) AS value FROM generate_series(1, 1) n;
            GRANT SELECT ON agent.changing TO agent_ro)");
  CHECK(server.value("SELECT value FROM changing") == "xxxxxxxxxx…");
  CHECK(db.comes_to_connections(1));  // One that had read the whole value would have been dropped.
  CHECK(server.value("SELECT timestamp '2026-01-02 03:04:05' + interval '1 day'") == "2026-01-03T03:04:05");
}

TEST_CASE("the database's own settings change neither a named query's plan nor who is blamed for its failure") {
  test::Database db(
      "CREATE VIEW agent.mode AS SELECT current_setting('plan_cache_mode') AS mode;"
      "GRANT SELECT ON agent.mode TO agent_ro");
  db.run("ALTER DATABASE " + db.name() + " SET plan_cache_mode = force_generic_plan");
  db.run("ALTER DATABASE " + db.name() + " SET log_parameter_max_length_on_error = -1");
  test::Server server(db.url(), R"(
version: 1
views: [{name: agent.mode}]
queries:
  - {name: share, parameters: [{name: n, type: integer}], sql: "SELECT mode, $1 / (length(mode) - $1) FROM mode"})");
  CHECK(server.call("share", {{"n", 5}})["rows"][0]["mode"] == "auto");
  CHECK(server.call("share", {{"n", 4}})["error"] == "INVALID_QUERY");
}

}  // namespace prepared_plan_test
