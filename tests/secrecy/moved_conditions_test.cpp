// Views that leave no rows out, and would still tell more to a condition that PostgreSQL moves into them.

#include "tests/secrecy/setups.h"
#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace test::moved_conditions_test {
namespace {

TEST_CASE("A condition keeps or drops a view's rows, and does not change them") {
  const auto [type, first, second, condition] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"citext", "Ann", "ann", "k = 'Ann'::text"},
      {"citext", "Ann", "ann", "k::text = 'Ann'"},
      {"numeric", "0.20", "0.2", "k::text = '0.20'"},
  }));
  const std::string view =
      GENERATE("SELECT DISTINCT ON (k) k, n FROM t ORDER BY k, n DESC", "SELECT k, sum(n) AS n FROM t GROUP BY k",
               "SELECT k, sum(n) OVER (PARTITION BY k) AS n FROM t");
  const Database db("CREATE EXTENSION IF NOT EXISTS citext; CREATE TABLE t (k " + type +
                    ", n int); INSERT INTO t VALUES ('" + first + "', 7), ('" + second + "', 100); CREATE VIEW v AS " +
                    view + "; GRANT SELECT ON v TO agent_ro");
  Server server(db.url(), "version: 1\nviews: [{name: v}]");
  CAPTURE(view, condition);
  CHECK(server.value("SELECT count(*) FROM (SELECT n FROM v WHERE " + condition + " EXCEPT SELECT n FROM v) changed") ==
        0);
}

TEST_CASE("A condition is tried once on each row of a UNION, however many it merges") {
  const Database db(
      "CREATE TABLE t AS SELECT 1 AS n FROM generate_series(1, 1000); CREATE VIEW v AS TABLE t UNION TABLE t; GRANT "
      "SELECT ON v TO agent_ro");
  Server server(db.url(), "version: 1\nviews: [{name: v}]");
  CHECK(server.value(
            "SELECT min((SELECT count(*) FROM v WHERE random() < 0.1 + 0 * i)) FROM generate_series(1, 50) i") == 0);
}

TEST_CASE("The estimate for a flag does not come from the values behind it") {
  const std::string entry = GENERATE("{name: v}", "{name: w}", "{name: x}", "{name: t, mask: {high: high > 100000}}");
  const auto cost_with = [&](int salary) {
    const Database db(
        "CREATE TABLE t AS SELECT unnest(ARRAY[10, 20, " + std::to_string(salary) +
        ", 120000, 130000]) AS high; ANALYZE t; CREATE VIEW v AS SELECT high > 100000 AS high FROM t; "
        "CREATE VIEW x AS SELECT CASE WHEN true THEN high > 100000 END AS high FROM t; "
        "CREATE FUNCTION f(int) RETURNS boolean RETURN $1 > 100000; CREATE VIEW w AS SELECT f(high) AS high FROM t; "
        "GRANT SELECT ON t, v, w, x TO agent_ro");
    Server server(db.url(), "version: 1\nviews: [" + entry + "]");
    server.select("SELECT count(*) FROM " + entry.substr(7, 1) +
                  ", (SELECT generate_series(1, 10000) g OFFSET 0) s WHERE high OR g IS NULL");
    return server.audit_events().back().at("cost").get<double>();
  };
  CHECK(cost_with(30) == cost_with(99000));
}

TEST_CASE("A flag is one also as a built-in function or a virtual column") {
  Database db(
      "CREATE TABLE t (email text, salary int); CREATE VIEW v AS SELECT starts_with(email, 'admin') FROM t; GRANT "
      "SELECT ON v TO agent_ro");
  if (db.value("SELECT current_setting('server_version_num')::int >= 180000") == "t" && GENERATE(false, true)) {
    db.run(
        "ALTER TABLE t ADD high bool GENERATED ALWAYS AS (salary > 100000) VIRTUAL;"
        "CREATE OR REPLACE VIEW v AS SELECT high AS starts_with FROM t");
  }
  Server server(db.url(), "version: 1\nviews: [{name: v}]");
  CHECK(mentions(server.call("run_select", {{"sql", "TABLE v"}, {"explain", true}}).dump(), "PLAN_WITHHELD"));
}

TEST_CASE("Nor does that for a flag which no row has") {
  const auto cost_with = [&](const std::string& diagnosis) {
    const Database db("CREATE TABLE t AS SELECT i % 2 AS ward, CASE i % 2 WHEN 0 THEN '" + diagnosis +
                      "' ELSE 'flu' END AS dx FROM generate_series(1, 100) i; ANALYZE t;"
                      "CREATE VIEW v AS SELECT dx = 'hiv' AND ward = 1 AS flag FROM t; GRANT SELECT ON v TO agent_ro");
    Server server(db.url(), "version: 1\nviews: [{name: v}]");
    server.select("SELECT count(*) FROM v, generate_series(1, 10000) WHERE flag");
    return server.audit_events().back().at("cost").get<double>();
  };
  CHECK(cost_with("hiv") == cost_with("tbc"));
}

TEST_CASE("A hidden row that passes a comparison breaks no tie in a view's own sort") {
  Database db(R"(
    CREATE TABLE buyers (id int PRIMARY KEY, tenant_id int); INSERT INTO buyers VALUES (1, 2), (2, 1), (3, 2);
    CREATE TABLE orders AS SELECT 2 AS buyer_id, 1 AS org_id, 'ann' AS email, 1 AS day, i AS item, round(10, i % 9) AS price FROM generate_series(1, 60) i;
    INSERT INTO orders SELECT 1, 2, 'kim', 0, generate_series(1, 3), 1; ANALYZE;
    CREATE VIEW sorted WITH (security_barrier) AS SELECT * FROM orders ORDER BY day; GRANT SELECT ON orders, buyers TO agent_ro)");
  std::vector<std::string> queries{
      "SELECT email, item AS x FROM sorted WHERE abs(org_id) = current_setting('app.tenant_id')::int"};
  for (const char* rows :
       {"SELECT DISTINCT ON (buyer_id, email) buyer_id, email, item AS x FROM orders ORDER BY buyer_id, email, day",
        "SELECT buyer_id, email, lag(item) OVER (PARTITION BY buyer_id, email ORDER BY day) AS x FROM orders",
        "SELECT buyer_id, email, string_agg(item::text, ',' ORDER BY day) AS x FROM orders GROUP BY 1, 2",
        "SELECT buyer_id, email, price AS x, count(DISTINCT day) FROM orders GROUP BY 1, 2, 3",
        "SELECT buyer_id, email, max(round(10, item % 9)) AS x, count(DISTINCT day) FROM orders GROUP BY 1, 2",
        "SELECT buyer_id, email, price AS x FROM orders ORDER BY day, buyer_id"})
    queries.push_back(
        fmt::format("SELECT email, x FROM ({}) s JOIN buyers ON id = buyer_id WHERE {}", rows, setups::own));
  for (const std::string& sql : queries) {
    db.run("DROP VIEW IF EXISTS v; CREATE VIEW v AS " + sql + "; GRANT SELECT ON v, sorted TO agent_ro");
    for (const std::string& entry :
         std::vector<std::string>{"", "key: [email]", "bypasses_rls: true, sql: \"" + sql + '"'}) {
      Server server(db.url(), "version: 1\ntenant: {}\nviews: [{name: v, " + entry + "}]");
      const auto rows_from = [&](const std::string& bound) {
        return server.select("SELECT x::text FROM v WHERE email = 'ann' OR email >= '" + bound + "'");
      };
      CAPTURE(sql, entry, rows_from("j"));
      CHECK(rows_from("j").at("rows") == rows_from("l").at("rows"));
    }
  }
}

TEST_CASE("A subquery on a function is a join too, after which the barrier sorts") {
  const std::string rule =
      "tenant_id IN (SELECT t FROM string_to_table(current_setting('app.tenant_id', true), ',') t)";
  const Database db(
      "CREATE TABLE orders AS SELECT '1' AS tenant_id, 4 - generate_series(1, 3) AS n;"
      "CREATE VIEW v AS SELECT * FROM orders WHERE " +
      rule + "; GRANT SELECT ON v TO agent_ro");
  Server server(db.url(), "version: 1\ntenant: {}\nviews: [{name: v}]");
  CHECK(server.value("SELECT string_agg(n::text, '') FROM v WHERE n > 0") == "123");
}

TEST_CASE("A parent's primary key does not order the rows that a child numbers alike") {
  const Database db(R"(CREATE TABLE v (id int PRIMARY KEY, tenant_id text, n int); CREATE TABLE child () INHERITS (v);
    INSERT INTO v VALUES (1, '1', 2); INSERT INTO child VALUES (1, '1', 1); GRANT SELECT ON v TO agent_ro)");
  Server server(db.url(), R"(version: 1
tenant: {}
views:
  - name: v
    where: tenant_id IN (SELECT t FROM string_to_table(current_setting('app.tenant_id', true), ',') t))");
  CHECK(server.value("SELECT string_agg(n::text, '') FROM v WHERE n > 0") == "12");
}

}  // namespace
}  // namespace test::moved_conditions_test
