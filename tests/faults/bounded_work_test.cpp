// No statement ends the program, makes it large, or keeps it or the database working unnoticed.

#include <fmt/core.h>

#include "policy/advice/advice.h"
#include "policy/rewrite/checked_select.h"
#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/sanitizers.h"
#include "tests/support/text.h"

namespace bounded_work_test {

using test::repeated;

namespace {

const std::string catalog = R"(
version: 1
views:
  - {name: agent.orders, key: [id], bypasses_rls: true}
  - {name: agent.shipments, key: [id], joins: [{columns: [order_id], references: orders}]}
)";

// `each` has {0} for its number, from 1, and {1} for the one before.
std::string numbered(const std::string& each, int count) {
  std::string all;
  for (int i = 1; i <= count; ++i) all += fmt::format(fmt::runtime(each), i, i - 1);
  return all;
}

std::string nested(const std::string& around, std::string inner, int depth) {
  while (depth-- > 0) inner = fmt::format(fmt::runtime(around), inner);
  return inner;
}

std::string doubling_ctes(int links) {
  return "WITH c0 AS (SELECT 1 a FROM (SELECT 1 a) t WHERE a = a" + repeated(" AND a = a", 500) + ")" +
         numbered(", c{0} AS (SELECT x.a FROM c{1} x, c{1} y)", links) + fmt::format(" SELECT sum(a) FROM c{}", links);
}

struct Parsed {
  explicit Parsed(const std::string& sql) : statement(std::make_shared<policy::ParseTree>(sql, sql.size()), views) {}

  policy::Catalog views = test::catalog_from(catalog);
  policy::Statement statement;
};

constexpr const char* ignores_cancels = "SELECT translate(repeat('a', 30000), repeat('b', 30000), '')";

}  // namespace

TEST_CASE("a short statement that the planner would multiply is refused, and its tame twin is answered") {
  const auto chain = [](const std::string& link, int links) {
    return "WITH c0 AS (SELECT id a FROM orders LIMIT 1)" + numbered(", c{0} AS " + link, links) +
           fmt::format(" SELECT count(*) FROM c{}", links);
  };
  const auto layers = [](const std::string& layer, int depth) {
    return nested(layer, "SELECT id a FROM orders", depth);
  };
  test::Database db;
  test::Client client(db, test::source_file("catalog.yaml"), {{{"TENANT_ID", "1"}}});
  for (const std::string& sql : {
           chain("NOT MATERIALIZED (TABLE c{1} UNION ALL TABLE c{1})", 20),
           chain("(SELECT a + a a FROM c{1})", 22),
           chain("(TABLE c{1})", 1'000),
           layers("SELECT a + a a FROM ({}) t", 22),
           layers("SELECT * FROM (SELECT a + a a FROM ({}) t) u", 22),
           layers("SELECT num_nulls(t, t) a FROM ({}) t", 22),
           layers("SELECT a + a a FROM ({}) t FULL JOIN (SELECT 1 a) u USING (a)", 22),
           "SELECT " + nested("({} BETWEEN false AND true)", "true", 22),
           "SELECT FROM orders TABLESAMPLE SYSTEM (" + nested("({} BETWEEN false AND true)", "true", 22) + "::int)",
           "SELECT " +
               nested("((WITH u AS NOT MATERIALIZED (SELECT {}) SELECT true) BETWEEN false AND true)", "true", 22),
           "SELECT " + nested("(ARRAY[{}] IN ('{{t}}', '{{f}}', '{{t}}'))", "true", 14),
           "SELECT " + nested("ROW(({}).*)", "ROW(1, 2)", 22),
           "SELECT " + nested("({} IN (id > 1, id > 2, id > 3))", "true", 14) + " FROM orders",
       }) {
    INFO(sql.substr(0, 150));
    CHECK(client.outcome(sql) == "INPUT_TOO_LARGE");
  }
  for (const std::string& sql : {
           chain("MATERIALIZED (SELECT a + a a FROM c{1})", 22),
           chain("(SELECT a + 1 a FROM c{1})", 100),
           layers("SELECT a + a a FROM ({}) t LIMIT 5", 22),
           layers("SELECT a + a a FROM ({}) t", 8),
           layers("WITH t AS ({}) TABLE t", 30),
           nested("SELECT ({})", "SELECT 1", 40),
           "SELECT FROM orders" + numbered(", (SELECT json_agg(s) FROM shipments s) j{0}", 25) + " LIMIT 1",
       }) {
    INFO(sql.substr(0, 150));
    CHECK(client.outcome(sql) == "ok");
  }
}

TEST_CASE("odd statements are answered and recorded by a program that stays small", "[memory]") {
  const std::string wide = "WITH w AS (SELECT 1 " + repeated("n", 63) + repeated(", 1 " + repeated("m", 63), 9) + ")" +
                           ", v AS (SELECT *" + repeated(", *", 159) + " FROM w) ";
  const std::string assignment = "(a, a, a, a, a, a, a, a, a, a) /**/ = ({})";
  const std::string dense = repeated("," + repeated("+-", 100) + "z", 310);
  const std::vector<std::string> statements{
      "CREATE FUNCTION f() RETURNS TABLE(a t(1" + dense + ")) RETURN 1",
      "SELECT; DROP FUNCTION f(t(1" + dense + "))",
      wide + numbered(", u{0} AS (TABLE v)", 29) + " SELECT sum(z), ARRAY[1" + dense + "] FROM abs(1) z GROUP BY z",
      "SELECT count(a) FROM shipments s(a, b, c, d, e, f)",
      "SELECT sum(1::numeric((SELECT id FROM orders)))",
      "SELECT sum(a) FROM json_to_record('{}') r(a numeric((SELECT 1)))",
      nested("WITH x AS (UPDATE t SET " + assignment + ") SELECT", "SELECT 1", 7),
      nested("WITH x AS (INSERT INTO t VALUES (1) ON CONFLICT DO uPdAtE SET b = 1, " + assignment + ") SELECT",
             "SELECT 1", 7),
      doubling_ctes(12),
      // Those that end in an unknown name would be a long labour for PostgreSQL too.
      "SELECT 1 a ORDER BY a" + repeated(",a", 32'000) + ", nope",
      "SELECT ARRAY[1" + repeated(",a" + repeated("+a", 100), 320) + "]",
      "WITH a AS (SELECT) SELECT nope FROM a" + repeated(",a", 28'000) + ", " +
          nested("a CROSS JOIN ({})", "a CROSS JOIN a", 400),
      "SELECT a" + repeated(",a", 32'000),
      "SELECT FROM (SELECT 1 a) t WHERE a IN (a" + repeated(",a", 32'000) + ", nope)",
      "SELECT sum(a) FROM (SELECT 1 a) t WHERE a IN (a" + repeated(",-a", 21'000) + ", nope)",
      "SELECT ARRAY[1" + repeated(",1", 32'000) + "]",
      "VALUES (1)" + repeated(",(1)", 16'000),
      "SELECT " + nested("concat(1, 2, {})", "1", 300),
      wide + "SELECT nope FROM v" + numbered(", v v{0}", 59),
      wide + "SELECT FROM v" + numbered(", v v{0}", 59) + ", abs(1) z WHERE z IN (z" + repeated(",z", 25'000) +
          ", nope)",
      "SELECT sum(orders.id) FROM orders" + numbered(" LEFT JOIN orders o{0} USING (id)", 60),
      "WITH c0 AS (SELECT 1 a)" + numbered(",c{0} AS(TABLE c{1})", 2'800) + " SELECT sum(c.a), nope FROM c2800 c",
  };
  test::Database db;
  for (const std::string& sql : statements) {
    INFO(sql.substr(0, 100) << " … " << sql.substr(sql.size() - 30));
    test::Client client(db, catalog + "limits: {query_timeout_ms: 1000}");
    CHECK(client.outcome(sql) != "INTERNAL");
    CHECK(client.outcome("SELECT 1") == "ok");
    CHECK(client.audit_events(2).size() == 2);
    if (!test::is_sanitized()) CHECK(client.peak_memory_mib() < 64);
  }
}

TEST_CASE("a multiple assignment is refused by its tokens, and what only looks like one is not") {
  test::Database db;
  test::Server server(db.url(), catalog);
  CHECK(server.outcome("UPDATE orders SET (id, status) = (1, 'x')") == "STATEMENT_BLOCKED");
  CHECK(server.audit_events().back()["fingerprint"].is_null());
  CHECK(server.outcome("SELECT 'UPDATE t SET (a, b) = 1', (1, 2) = (1, 2) AS last_update -- SET (a) =") == "ok");
  CHECK(server.outcome(R"(SELECT 1 AS "update", 2 AS "set", (1, 2) = (1, 2))") == "ok");
}

TEST_CASE("a node that the resolver passed over is refused") {
  test::Database db;
  test::Server server(db.url(), catalog);
  for (const char* sql : {"SELECT 1::numeric((SELECT 1))", "SELECT 1::numeric(abs(1))",
                          "SELECT FROM json_to_record('{}') r(a numeric(r.a))"}) {
    CHECK(test::mentions(server.select(sql).value("message", sql), "cannot be checked"));
  }
  CHECK(server.outcome(R"(SELECT 1::numeric(5, 2), a FROM json_to_record('{}') r(a varchar(3) COLLATE "C"))") == "ok");
}

TEST_CASE("validation ends at the deadline, and when it is cancelled") {
  const Parsed parsed("SELECT 1");
  const auto outcome = [&](const policy::Deadline& deadline) {
    try {
      const policy::CheckedSelect checked(parsed.statement, parsed.views, {}, {}, deadline);
      return std::string("ok");
    } catch (const base::Error& error) {
      return std::string(name_of(error.code));
    }
  };
  std::stop_source caller;
  CHECK(outcome({.stop = caller.get_token()}) == "ok");
  CHECK(outcome({.time = std::chrono::steady_clock::now()}) == "TIMEOUT");
  caller.request_stop();
  CHECK(outcome({.stop = caller.get_token()}) == "CANCELLED");
}

TEST_CASE("advice that cannot finish says so") {
  const auto is_incomplete = [](const std::string& sql, const policy::Deadline& deadline) {
    const Parsed parsed(sql);
    const std::vector<base::Warning> advice =
        advise(policy::BoundStatement(policy::Resolution(parsed.statement, parsed.views, {})), deadline);
    return !advice.empty() && advice.back().code == base::WarningCode::advice_incomplete;
  };
  CHECK(!is_incomplete(doubling_ctes(3), {}));
  CHECK(is_incomplete(doubling_ctes(3), {.time = std::chrono::steady_clock::now()}));
  CHECK(is_incomplete(doubling_ctes(30), {}));
}

TEST_CASE("each mention of a CTE has rows of its own") {
  test::Database db;
  test::Server server(db.url());
  const std::string with =
      "WITH o AS (SELECT id, customer_id, total_cents FROM orders) SELECT sum(b.total_cents) FROM ";
  CHECK(server.warnings(with + "o a JOIN o b ON a.id = b.id").empty());
  CHECK(server.warnings(with + "o a JOIN o b ON a.customer_id = b.customer_id") == "FAN_OUT");
  CHECK(server.warnings(with + "o b WHERE EXISTS (SELECT FROM o a WHERE a.customer_id = b.customer_id)").empty());
}

TEST_CASE("a backend that ignores a cancel keeps its place in the pool") {
  test::Database db;
  test::Server server(db.url(), catalog + "limits: {query_timeout_ms: 100}\nconnection: {pool_size: 1}");
  const std::string backends =
      "SELECT count(*) FROM pg_stat_activity WHERE usename = 'agent_ro' AND state = 'active' "
      "AND datname = current_database()";
  for (int i = 0; i < 2; ++i) {
    CHECK(server.outcome(ignores_cancels) != "ok");
    CHECK(std::stoi(db.value(backends)) <= 1);
  }
  CHECK(test::eventually([&] { return server.outcome("SELECT 1") == "ok"; }));
}

TEST_CASE("a backend that ignores a cancel counts against its actor") {
  test::Database db;
  const policy::Catalog limits =
      test::catalog_from(catalog + "limits: {query_timeout_ms: 100}\nconnection: {pool_size: 2}");
  service::Role role(limits, {db.url()}, {.many_actors = true});
  const auto outcome = [&](const std::string& actor, const std::string& sql) {
    const service::Caller caller{.actor = actor};
    audit::Event event;
    try {
      role.select(service::judge(sql, limits, caller, event), {}, {}, {caller}, event);
      return std::string("ok");
    } catch (const base::Error& error) {
      return std::string(name_of(error.code));
    }
  };
  for (int i = 0; i < 2; ++i) {
    CHECK(outcome("greedy", ignores_cancels) != "ok");
    CHECK(role.usage().in_use <= 1);
  }
  CHECK(test::eventually([&] { return role.usage().in_use == 0; }));
}

TEST_CASE("huge results leave the program small", "[memory]") {
  test::Database db;
  test::Client client(db, catalog + "limits: {query_timeout_ms: 60000}");

  const test::Json cell = client.select("SELECT repeat('x', 100000000 + n) AS t FROM generate_series(1, 1) n");
  CHECK(cell["rows"][0]["t"] == std::string(2000, 'x') + "…");

  std::string wide = "SELECT t";
  for (int i = 1; i < 1600; ++i) wide += ", t";
  const test::Json rows =
      client.select(wide + " FROM (SELECT repeat('😀', 3000 + n) t FROM generate_series(1, 500) n) s");
  CHECK(rows["truncated"] == true);

  CHECK(client.outcome("SELECT 1") == "ok");
  if (!test::is_sanitized()) CHECK(client.peak_memory_mib() < 64);
}

TEST_CASE("the memory for a huge notice is returned", "[memory]") {
  test::Database db(R"(
    CREATE FUNCTION agent.shout() RETURNS int LANGUAGE plpgsql
      AS $$ BEGIN RAISE NOTICE '%', repeat('x', 50000000); RETURN 1; END $$;
    CREATE VIEW agent.loud AS SELECT agent.shout() AS n;
    GRANT SELECT ON agent.loud TO agent_ro)");
  test::Client client(db, "version: 1\nviews: [{name: agent.loud}]\nlimits: {query_timeout_ms: 60000}");
  CHECK(client.outcome("TABLE loud") == "ok");
  CHECK(db.comes_to_connections(0));
  if (!test::is_sanitized()) CHECK(client.status_value("VmRSS") < 40 * 1024);
}

}  // namespace bounded_work_test
