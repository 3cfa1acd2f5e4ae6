// A call costs one round trip, and no guard is the weaker for it.

#include <fmt/core.h>

#include "base/clock.h"
#include "tests/support/catch.h"
#include "tests/support/proxy.h"
#include "tests/support/server.h"

namespace round_trips_test {

using namespace std::chrono_literals;
using test::Json;

namespace {

constexpr const char* schema = R"(
  CREATE EXTENSION citext;
  CREATE TYPE mood AS ENUM ('calm', 'cross');
  CREATE TABLE notes AS SELECT n AS id, 'calm'::mood AS mood, ('Tag ' || n)::citext AS tag FROM generate_series(1, 9000) n;
  CREATE INDEX ON notes (tag);
  ANALYZE notes;
  CREATE FUNCTION held(n integer) RETURNS integer LANGUAGE sql SET search_path = pg_catalog
    AS 'SELECT pg_advisory_lock_shared(7); SELECT n';
  CREATE VIEW telltale AS SELECT held(1) AS ran;
  GRANT SELECT ON notes, telltale TO agent_ro)";

std::string catalog_with(const std::string& more_views = "") {
  return R"(
version: 1
tenant: {}
limits: {max_cost: 3000, query_timeout_ms: 60000}
queries:
  - {name: tagged, parameters: [{name: tag, type: text}], sql: "SELECT id, '$1' AS sign FROM notes WHERE tag = $1"}
  - name: pairs
    parameters: [{name: below, type: integer, required: false}]
    sql: SELECT count(*) FROM notes a, notes b, telltale WHERE a.id < $1 AND b.id < $1 AND a.id < b.id * ran
views:)" +
         more_views +
         R"(
  - {name: agent.customers}
  - {name: agent.orders}
  - {name: public.notes}
  - {name: public.telltale})";
}

struct Counted {
  explicit Counted(const std::string& more_views = "") : server(proxy.url(), catalog_with(more_views)) {}

  int trips_of(const std::string& tool, const Json& arguments) {
    proxy.take_round_trips();
    reply = server.call(tool, arguments);
    CAPTURE(reply);
    CHECK(!reply.contains("error"));
    return proxy.take_round_trips();
  }
  int trips_of(const std::string& sql) { return trips_of("run_select", {{"sql", sql}}); }

  void read_all_facts() { trips_of("SELECT mood FROM notes LIMIT 1"); }

  // The lock outlives a rollback, so it shows that the view was read.
  bool has_run() { return db.value("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") != "0"; }

  base::MovableTime time;
  test::Database db{schema};
  test::Proxy proxy{db};
  test::Server server;
  Json reply;
};

}  // namespace

TEST_CASE_METHOD(Counted, "after the first call, each takes one round trip however long the pause") {
  CHECK(db.comes_to_connections(0));
  CHECK(trips_of("SELECT id FROM orders WHERE id = 7") == 2);
  CHECK(trips_of("SELECT name FROM customers WHERE id = 2") == 1);
  CHECK(trips_of("SELECT id FROM notes LIMIT 1") == 2);  // It has types of its own, which were left for later.
  const std::chrono::seconds pause = GENERATE(0s, 6s, 70s, 590s);
  for (const char* sql :
       {"SELECT * FROM customers WHERE id = 2", "SELECT status, count(*) FROM orders WHERE id < 90 GROUP BY 1",
        "SELECT upper(c.name), o.id FROM orders o JOIN customers c ON c.id = o.customer_id WHERE o.id = 3",
        "SELECT array_agg(mood), max(tag) FROM notes WHERE tag = 'TAG 1'", "VALUES (1, point(1, 2)), (2, NULL)",
        "SELECT 1 UNION SELECT 2.5", "SELECT FROM orders LIMIT 1", "TABLE orders"}) {
    CAPTURE(sql, pause.count());
    time.advance(pause);
    CHECK(trips_of(sql) == 1);
  }
  time.advance(pause);
  CHECK(trips_of("tagged", {{"tag", "TAG 12"}}) == 1);
  CHECK(reply["rows"] == Json::parse(R"([{"id": 12, "sign": "$1"}])"));
  CHECK(trips_of("tagged", {{"tag", R"(\'); SELECT 1; $$ --)"}}) >= 1);
  CHECK(reply["row_count"] == 0);
}

TEST_CASE_METHOD(Counted, "a change of tenant takes no round trip") {
  read_all_facts();
  for (const char* tenant : {"1", "1", "1", "2", "2", "2", "1", "2"}) {
    server.tenant = tenant;
    CHECK(trips_of("SELECT count(*) FROM customers") == 1);
  }
}

TEST_CASE_METHOD(Counted, "a first statement on a view with types of its own takes one round trip more") {
  CHECK(trips_of("SELECT count(*) FROM notes WHERE tag = 'TAG 1'") == 3);
  CHECK(reply["rows"][0]["count"] == 1);
}

TEST_CASE_METHOD(Counted, "built-in names are read for the first statement with a dotted name") {
  CHECK(trips_of("SELECT id FROM orders WHERE id = 7") == 2);
  CHECK(trips_of("SELECT o.id FROM orders o WHERE o.id = 7") == 2);
  CHECK(trips_of("SELECT (pair).f1 FROM (SELECT ROW(7, 8) AS pair) pairs") == 1);
  CHECK(server.outcome("SELECT (SELECT o.id FROM orders o LIMIT 1) FROM customers o(a, b)") == "ok");
}

TEST_CASE("a view that a first statement has read is still described whole") {
  test::Database db(
      "CREATE TABLE agent.plain AS SELECT generate_series(1, 700) AS id; ANALYZE agent.plain;"
      "COMMENT ON TABLE agent.plain IS 'Numbers.'; COMMENT ON COLUMN agent.plain.id IS 'From 1.';"
      "GRANT SELECT ON agent.plain TO agent_ro");
  test::Server server(db.url(), "version: 1\nviews: [{name: agent.plain}]");
  REQUIRE(server.outcome("SELECT id FROM plain") == "ok");
  Json described = server.call("describe_view", {{"name", "plain"}});
  CHECK(described["estimated_rows"] == 700);
  CHECK(described["description"] == "Numbers.");
  CHECK(described["columns"][0]["description"] == "From 1.");
}

TEST_CASE_METHOD(Counted, "a column that comes by a type of its own is noticed") {
  db.run(
      "DROP VIEW agent.customers; CREATE VIEW agent.customers AS SELECT 'Ann'::text AS name;"
      "GRANT SELECT ON agent.customers TO agent_ro");
  const std::string sql = "SELECT count(*) FROM customers WHERE name = 'ANN'";
  CHECK(server.value(sql) == 0);
  db.run(
      "DROP VIEW agent.customers; CREATE VIEW agent.customers AS SELECT 'Ann'::citext AS name;"
      "GRANT SELECT ON agent.customers TO agent_ro");
  time.advance(5s);
  CHECK(server.value(sql) == 1);
}

TEST_CASE("after list_views or describe_view, the first statement takes one round trip") {
  std::string many_views;
  for (int n = GENERATE(0, 300); n > 0; --n) many_views += fmt::format("\n  - {{name: public.view_{}}}", n);
  Counted counted(many_views);
  if (GENERATE(true, false)) {
    counted.server.call("list_views");
  } else {
    counted.server.call("describe_view", {{"name", "orders"}});
  }
  counted.server.service().databases().front().reader().read_ahead().await(1min);
  counted.time.advance(10s);
  CHECK(counted.trips_of("SELECT n.tag FROM notes n, customers c WHERE n.id = c.id") == 1);
}

TEST_CASE_METHOD(Counted, "an idle database is asked nothing, and its last connection closes at idle_timeout_ms") {
  trips_of("SELECT 1");
  time.advance(590s);
  CHECK(db.comes_to_connections(1));
  time.advance(11s);
  CHECK(db.comes_to_connections(0));
  CHECK(proxy.take_round_trips() == 0);
  CHECK(trips_of("SELECT id FROM orders WHERE id = 7") == 1);
}

TEST_CASE_METHOD(Counted, "a statement that costs too much is stopped by the database before it runs") {
  const bool has_plpgsql = GENERATE(true, false);
  if (!has_plpgsql) db.run("REVOKE USAGE ON LANGUAGE plpgsql FROM PUBLIC");
  read_all_facts();
  CHECK(trips_of("SELECT id FROM orders WHERE id = 7") == (has_plpgsql ? 1 : 2));

  const Json refusal = server.select("SELECT count(*) FROM notes a, notes b, telltale WHERE a.id < b.id * ran");
  CHECK(refusal["error"] == "COST_EXCEEDED");
  CHECK(server.audit_events().back()["cost"] > 3000);
  CHECK(server.call("pairs", {{"below", 9000}})["error"] == "COST_EXCEEDED");
  CHECK(!has_run());

  // No verdict is kept.
  CHECK(trips_of("pairs", {{"below", 3}}) == (has_plpgsql ? 1 : 2));
  CHECK(reply["rows"][0]["count"] == 1);
  CHECK(has_run());
  CHECK(server.audit_events().back()["cost"] < 3000);
  CHECK(server.call("pairs", {{"below", 9000}})["error"] == "COST_EXCEEDED");
}

TEST_CASE_METHOD(Counted, "the gate's cost is that of EXPLAIN, and its absence changes no answer") {
  const std::string sql = "SELECT tag, mood FROM notes";
  trips_of(sql);
  const Json gated = reply["rows"];
  const Json cost = server.audit_events().back()["cost"];
  db.run(GENERATE("REVOKE USAGE ON LANGUAGE plpgsql FROM PUBLIC", "DROP EXTENSION plpgsql CASCADE"));
  CHECK(trips_of(sql) > 1);
  CHECK(reply["rows"] == gated);
  CHECK(server.audit_events().back()["cost"] == cost);
}

TEST_CASE_METHOD(Counted, "casts that forgive bad text get nothing past the gate or a proof") {
  db.run(R"(
    CREATE FUNCTION no_integer(text) RETURNS integer LANGUAGE sql AS 'SELECT 0';
    CREATE FUNCTION no_float(text) RETURNS float8 LANGUAGE sql AS 'SELECT 0::float8';
    CREATE CAST (text AS integer) WITH FUNCTION no_integer;
    CREATE CAST (text AS float8) WITH FUNCTION no_float)");
  read_all_facts();
  CHECK(trips_of("SELECT count(*) FROM orders") == 1);
  CHECK(server.outcome("SELECT ran, (SELECT count(*) FROM notes a, notes b) FROM telltale") == "COST_EXCEEDED");
  CHECK(!has_run());

  db.run("ALTER VIEW agent.orders SET (security_invoker = off)");
  time.advance(5s);
  CHECK(server.outcome("SELECT count(*) FROM orders") == "UNSAFE_SETUP");
}

TEST_CASE("the gate leaves neither the plan nor the statement for the caller to read") {
  test::Database db;
  test::Server server(db.url(), R"(
version: 1
allow: {functions: [pg_catalog.current_setting]}
views: [{name: agent.orders}]
queries: [{name: setting, parameters: [{name: name, type: text}], sql: SELECT length(current_setting($1))}])");
  CHECK(server.value("SELECT length(current_setting('mcp_readonly_sql.gate'))") == 0);
  CHECK(server.call("setting", {{"name", "mcp_readonly_sql.gate"}})["rows"][0]["length"] == 0);
}

TEST_CASE_METHOD(Counted, "nothing of the caller's runs on old facts that no longer hold") {
  const std::string sql = "SELECT ran, (SELECT count(*) FROM orders) FROM telltale";
  REQUIRE(server.outcome("SELECT count(*) FROM orders") == "ok");
  db.run(GENERATE("ALTER VIEW agent.orders SET (security_invoker = off)", "ALTER ROLE agent_ro BYPASSRLS"));
  time.advance(5s);
  const std::string outcome = server.outcome(sql);
  db.run("ALTER ROLE agent_ro NOBYPASSRLS");
  CHECK(outcome == "UNSAFE_SETUP");
  CHECK(!has_run());
}

TEST_CASE_METHOD(Counted, "a change to the schema costs round trips once, and never an answer") {
  const auto after = [&](const std::string& change, const std::string& sql) {
    CAPTURE(change);
    db.run(change);
    time.advance(5s);
    CHECK(trips_of(sql) > 1);
    time.advance(5s);
    CHECK(trips_of(sql) == 1);
    return reply;
  };
  read_all_facts();
  CHECK(after("ALTER TABLE notes ADD extra int DEFAULT 4", "SELECT extra FROM notes LIMIT 1")["rows"][0]["extra"] == 4);
  CHECK(after("ALTER TABLE notes DROP extra", "SELECT * FROM notes LIMIT 1")["columns"].size() == 3);
  CHECK(after("ALTER TYPE mood RENAME TO temper", "SELECT mood FROM notes LIMIT 1")["columns"][0]["type"] ==
        "public.temper");

  db.run("CREATE FUNCTION public.max(varchar) RETURNS text LANGUAGE sql AS 'SELECT 1::text'");
  time.advance(5s);
  CHECK(server.outcome("SELECT max(tag) FROM notes") == "FUNCTION_NOT_ALLOWED");

  // New statistics are no change.
  db.run("DELETE FROM notes WHERE id > 100; ANALYZE notes");
  time.advance(5s);
  CHECK(trips_of("SELECT count(*) FROM notes") == 1);
}

TEST_CASE_METHOD(Counted, "a star gives the columns of the moment, even before the facts are old") {
  trips_of("SELECT * FROM notes LIMIT 1");
  db.run("ALTER TABLE notes ADD extra text DEFAULT 'new'");
  CHECK(server.select("SELECT * FROM notes LIMIT 1")["rows"][0]["extra"] == "new");
  db.run("ALTER TABLE notes DROP extra, DROP tag CASCADE");
  CHECK(server.select("SELECT * FROM notes LIMIT 1")["columns"].size() == 2);
}

TEST_CASE("a column of text that changes its type is read rightly, even before the facts are old") {
  const base::MovableTime time;
  test::Database db("CREATE TABLE t AS SELECT '12'::varchar AS v; GRANT SELECT ON t TO agent_ro");
  test::Server server(db.url(), "version: 1\nviews: [{name: public.t}]");
  CHECK(server.value("SELECT v FROM t") == "12");
  const auto [type, value] = GENERATE(std::pair("integer", Json(12)), std::pair("char(4)", Json("12  ")),
                                      std::pair("jsonb", Json(12)), std::pair("text", Json("12")));
  db.run(fmt::format("ALTER TABLE t ALTER v TYPE {0} USING v::{0}", type));
  CHECK(server.value("SELECT v FROM t") == value);
}

TEST_CASE("a column that USING gives another type takes one round trip") {
  Counted counted("\n  - {name: public.narrow}\n  - {name: public.other}");
  counted.db.run(R"(
    CREATE TABLE narrow AS SELECT 'a'::varchar AS code, 1 AS n;
    CREATE TABLE other AS SELECT 'a'::name AS code, 1::numeric AS n;
    GRANT SELECT ON narrow, other TO agent_ro)");
  counted.read_all_facts();
  CHECK(counted.trips_of("SELECT code FROM narrow JOIN other USING (code)") == 1);
  CHECK(counted.trips_of("SELECT n FROM narrow JOIN other USING (n)") == 1);
}

TEST_CASE_METHOD(Counted, "rows of a type that no listed column has wait for its description") {
  read_all_facts();
  const std::string sql = "SELECT ARRAY[n] AS whole FROM notes n WHERE id < 600 ORDER BY id";
  CHECK(trips_of(sql) > 1);
  const Json first = reply;
  CHECK(first["columns"][0]["type"] == "public.notes[]");
  CHECK(first["rows"][0]["whole"][0] == R"x((1,calm,"Tag 1"))x");
  CHECK(first["truncated"] == true);
  CHECK(trips_of(sql) == 1);
  CHECK(reply == first);
}

}  // namespace round_trips_test
