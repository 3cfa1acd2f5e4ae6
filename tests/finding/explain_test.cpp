#include <fmt/core.h>

#include <regex>

#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/sanitizers.h"

namespace explain_test {

using test::Json;
using test::mentions;

namespace {

// Whatever a caller must not learn of has "secret" in its name.
constexpr const char* tables = R"(
  CREATE TABLE secret_a AS SELECT i AS id, i % 7 AS n, i AS secret_column FROM generate_series(1, 20000) i;
  CREATE TABLE secret_b AS SELECT generate_series(1, 20000) AS id;
  CREATE TABLE secret_members AS SELECT generate_series(1, 100) AS id;
  CREATE VIEW joined AS SELECT id, n FROM secret_a secret_alias JOIN secret_b USING (id) WHERE secret_column > 5;
  CREATE TABLE plain AS SELECT i AS id, i % 100 AS n, 0 AS secret_flag FROM generate_series(1, 12345) i;
  CREATE INDEX secret_index ON plain (id);
  CREATE TABLE guarded AS SELECT generate_series(1, 9000) AS id;
  ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
  CREATE POLICY secret_policy ON guarded
    USING (id IN (SELECT id FROM secret_members) OR id = (SELECT length(current_setting('port'))));
  CREATE TABLE parted (id int) PARTITION BY HASH (id);
  CREATE TABLE secret_part_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
  CREATE TABLE secret_part_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
  ANALYZE;
  GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro)";

constexpr const char* open_catalog =
    "version: 1\nviews: [{name: joined, barrier: false}, {name: plain}, {name: guarded}, {name: parted}]\n";

constexpr const char* product = "SELECT count(*) FROM plain a, plain b WHERE a.n < b.n";

Json explain(test::Server& server, const std::string& sql) {
  return server.call("run_select", {{"sql", sql}, {"explain", true}});
}

// Its lines without their figures, and with bars between.
std::string steps_of(test::Server& server, const std::string& sql) {
  Json result = explain(server, sql);
  CAPTURE(sql, result);
  CHECK(!mentions(result.dump(), "secret"));
  std::string steps;
  for (const std::string line : result.at("plan"))
    steps += (steps.empty() ? "" : "|") + line.substr(0, line.find(" (cost"));
  return steps;
}

// Neither reply tells a statement above the limit from another, nor `explain` one below it.
void check_nothing_is_told(test::Server& server, const std::string& view) {
  const std::string costly = fmt::format("SELECT count(*) FROM {}, generate_series(1, 1000000000)", view);
  const Json result = explain(server, costly);
  CAPTURE(view, result);
  CHECK(result["warnings"][0]["code"] == "PLAN_WITHHELD");
  CHECK(result == explain(server, "SELECT 1 FROM " + view + " WHERE false"));
  CHECK(server.select(costly)["error"] == "COST_EXCEEDED");
  CHECK(server.audit_events().back()["cost"] > 1000000);
  CHECK(server.select(costly) == server.select(costly + ", generate_series(1, 77) n"));
  CHECK(explain(server, "SELECT 1 + true FROM " + view)["position"] == 10);
}

}  // namespace

TEST_CASE("explain gives the cost and the steps, and a refusal the costliest of them") {
  const test::Database db(tables);
  test::Server server(db.url(), open_catalog);
  Json result = explain(server, product);
  CHECK(result["max_cost"] == 1000000);
  CHECK(result["cost"] > 1000000);
  CHECK(result["dearest_step"] == "Nested Loop over public.plain");
  CHECK(mentions(result["plan"].back(), "rows 12345)"));
  CHECK(!result.contains("rows"));
  CHECK(steps_of(server, product) ==
        "Aggregate|  Nested Loop|    Seq Scan on public.plain|    Seq Scan on public.plain");

  Json refusal = server.select(product);
  CHECK(refusal["error"] == "COST_EXCEEDED");
  CHECK(mentions(refusal["message"], "costliest step: Nested Loop over public.plain."));
  CHECK(server.call("run_select", {{"sql", "SELECT 1"}, {"explain", false}})["row_count"] == 1);
}

TEST_CASE("the costliest step is the one whose cost is spent") {
  const test::Database db(tables);
  test::Server server(db.url(), open_catalog);
  CHECK(explain(server, "SELECT sum((SELECT count(*) FROM plain b WHERE b.n < a.n)) FROM plain a")["dearest_step"] ==
        "Aggregate over public.plain, with the subquery that it runs");
  CHECK(explain(server,
                "SELECT (SELECT a.id FROM plain a, plain b LIMIT 1), (SELECT max(n) FROM joined)")["dearest_step"] ==
        "Scan on public.joined");
  CHECK(explain(server, "SELECT count(*) FROM generate_series(1, 1000000)")["dearest_step"] == "Function Scan");
}

TEST_CASE("a plan shows no table behind a view, no partition and no index") {
  const test::Database db(tables);
  test::Server server(db.url(), open_catalog);
  CHECK(steps_of(server, "TABLE joined") == "Scan on public.joined");
  CHECK(steps_of(server, "TABLE parted") == "Scan on public.parted");
  CHECK(steps_of(server, "SELECT n FROM plain WHERE id = 7") == "Index Scan on public.plain");
  CHECK(steps_of(server, "SELECT n FROM plain WHERE id < 7 OR id > 12340") == "Bitmap Heap Scan on public.plain");
  CHECK(mentions(steps_of(server, "WITH c AS MATERIALIZED (TABLE joined) SELECT 1 FROM c, parted"),
                 "Subquery: Scan on public.joined"));
}

TEST_CASE("with a tenant, no reply tells of a cost") {
  const test::Database db(tables);
  test::Server server(db.url(), std::string(open_catalog) + R"(
tenant: {setting: app.tenant_id}
queries: [{name: pairs, description: Pairs., sql: ")" +
                                    product + "\"}]");
  check_nothing_is_told(server, "plain");
  CHECK(server.call("pairs")["message"] == "The plan would cost more than the limit of 1000000.");
  server.tenant = "";
  CHECK(explain(server, product)["error"] == "TENANT_REQUIRED");
}

TEST_CASE("a plan shows nothing of the catalog's rules") {
  const test::Database db(tables);
  test::Server server(db.url(), R"(
version: 1
views:
  - name: plain
    hide: [secret_flag]
    where: secret_flag = 0 AND EXISTS (SELECT FROM public.secret_b WHERE secret_b.id = plain.id)
    barrier: false
  - {name: report.pairs, sql: SELECT id FROM public.secret_a JOIN public.secret_b USING (id), barrier: false}
)");
  CHECK(std::regex_match(steps_of(server, "TABLE plain"), std::regex("[A-Za-z ]*Scan on public.plain")));
  CHECK(steps_of(server, "TABLE report.pairs") == "Scan on report.pairs");
}

TEST_CASE("a filter that is no secret adds no step, whatever it reads") {
  const std::string rule = GENERATE(
      as<std::string>(), "where: id IN (SELECT id FROM public.secret_b)", "where: id IN (SELECT n FROM public.plain)",
      "where: id NOT IN (SELECT n FROM public.plain)", "where: id IN (SELECT id + 1 FROM public.members)",
      "where: id IN (SELECT * FROM generate_series(1, 50))", "where: id IN (SELECT unnest(ARRAY[1, 2]))",
      "where: id IN (VALUES (1), (2))");
  CAPTURE(rule);
  const test::Database db(std::string(tables) + "; ALTER TABLE secret_members RENAME TO members");
  test::Server server(db.url(),
                      "version: 1\nviews:\n  - name: plain\n  - name: members\n    barrier: false\n    " + rule);
  const auto has_steps = [&](const std::string& sql, const char* pattern) {
    const std::string steps = steps_of(server, sql);
    CAPTURE(steps);
    CHECK(std::regex_match(steps, std::regex(pattern)));
  };
  has_steps("TABLE members", R"([\w ]*Scan on public.members)");
  has_steps("SELECT * FROM members, plain", R"((Nested Loop|Hash Join)(\|  [\w ]*Scan on public.\w+){2})");
}

TEST_CASE("a statement's own sources are shown, and a view that has no table of its own") {
  const test::Database db(std::string(tables) + R"(;
    CREATE FUNCTION secret_rows() RETURNS TABLE (id int) LANGUAGE sql STABLE AS 'TABLE public.secret_b';
    CREATE VIEW inlined AS SELECT * FROM secret_rows();
    CREATE VIEW counted AS SELECT * FROM generate_series(1, 9) n;
    GRANT SELECT ON inlined, counted TO agent_ro)");
  test::Server server(db.url(), "version: 1\nviews: [{name: plain}, {name: inlined, barrier: false}, {name: counted}]");
  CHECK(steps_of(server, "TABLE inlined") == "Scan on public.inlined");
  CHECK(steps_of(server, "SELECT * FROM plain WHERE false") == "Result");
  CHECK(mentions(steps_of(server, "SELECT 1 FROM plain, counted"), "Function Scan"));
  CHECK(mentions(steps_of(server, "SELECT 1 FROM plain, generate_series(1, 9)"), "Function Scan"));
  CHECK(mentions(steps_of(server, "SELECT 1 FROM plain, (VALUES (1), (2)) v"), "Values Scan"));
  CHECK(mentions(steps_of(server, "WITH c AS (TABLE plain) SELECT 1 FROM c, c d"), "|  CTE Scan|  CTE Scan"));
  CHECK(mentions(steps_of(server, "SELECT max(id) FROM plain"), "Index Only Scan on public.plain"));
}

TEST_CASE("without a tenant, no reply tells of a cost that takes in what is hidden") {
  const test::Database db(tables);
  test::Server server(db.url(), R"(
version: 1
views: [{name: guarded}, {name: joined}, {name: plain, mask: {n: n * 0}}, {name: parted, where: id > 0}])");
  for (const char* view : {"guarded", "joined", "plain", "parted"}) check_nothing_is_told(server, view);
}

TEST_CASE("a run of refusals for cost, where rows are hidden, raises an alert") {
  const test::Database db(tables);
  test::Client client(db, open_catalog);
  const auto refuse_ten_times = [&](const std::string& view) {
    for (int i = 0; i < 10; ++i) {
      REQUIRE(client.outcome("SELECT count(*) FROM generate_series(1, 1000000000), " + view) == "COST_EXCEEDED");
    }
  };
  refuse_ten_times("plain");
  client.audit_events(10);
  CHECK(!mentions(client.log(), "repeated cost refusals"));
  refuse_ten_times("guarded");
  CHECK(client.comes_to_log("repeated cost refusals"));
}

TEST_CASE("explain runs nothing, and passes every guard") {
  const test::Database db;
  test::Server server(db.url());
  const std::string failing = "SELECT 1 / (id - id) FROM customers";
  CHECK(server.outcome(failing) == "INVALID_QUERY");
  CHECK(explain(server, failing)["status"] == "ok");
  CHECK(server.audit_events().back()["row_count"].is_null());
  CHECK(explain(server, "DELETE FROM orders")["error"] == "STATEMENT_BLOCKED");
  CHECK(explain(server, "TABLE shop.orders")["error"] == "RELATION_NOT_ALLOWED");
  CHECK(explain(server, "SELECT id + name FROM customers")["position"] == 11);
}

TEST_CASE("a long plan is cut to the response limit") {
  const test::Database db(tables);
  test::Server server(db.url(), std::string(open_catalog) + "limits: {response_size_limit_bytes: 1024}");
  std::string sql = "SELECT 0";
  for (int i = 0; i < 60; ++i) sql += fmt::format(", (SELECT max(n) FROM plain WHERE n < {})", i);
  Json result = explain(server, sql);
  CHECK(result.dump().size() <= 1024);
  CHECK(result["truncated"] == true);
  CHECK(result["dearest_step"] == "Seq Scan on public.plain");
}

TEST_CASE("a plan that quotes a huge constant is not read whole") {
  const test::Database db(tables);
  test::Client client(db, open_catalog);
  const Json result = client.call("run_select", {{"sql", "SELECT repeat('x', 40000000)"}, {"explain", true}});
  CHECK(result["truncated"] == true);
  CHECK(result["cost"] == 0);
  // Its columns are not known beforehand, so its cost is asked for in a step of its own.
  CHECK(client.outcome("SELECT (CASE WHEN true THEN p END).* FROM plain p WHERE id::text = repeat('x', 40000000)") ==
        "ok");
  if (!test::is_sanitized()) CHECK(client.peak_memory_mib() < 64);
}

TEST_CASE("a plan does not count as an answered call when max_cost is tuned") {
  const test::Database db(tables);
  test::write_file(db.folder() / "catalog.yaml", std::string(open_catalog) + "audit: {file: audit.jsonl}");
  const test::Program::Options options{{{"DATABASE_URL", db.url()}}, db.folder()};
  const Json arguments{{"sql", product}, {"explain", true}};
  CHECK(mentions(test::run({"call", "run_select", arguments.dump()}, options).output, "\n  Nested Loop (cost "));
  CHECK(test::run({"query", "SELECT 1"}, options).status == 0);
  const std::string top = test::run({"audit", "--top"}, options).output;
  CHECK(mentions(top, "SELECT 1"));
  CHECK(!mentions(top, "plain"));
}

}  // namespace explain_test
