#include "tests/policy/outcomes.h"

namespace relation_test {

using test::expect;

TEST_CASE("every relation is a listed view or a CTE in scope") {
  test::Database db(R"(
    CREATE VIEW agent.unlisted AS SELECT 1 AS n;
    CREATE VIEW agent."Año 2026" AS SELECT 1 AS n;
    CREATE VIEW agent.pg_am AS SELECT 'ours' AS whose;
    CREATE VIEW agent.twin AS SELECT 'agent' AS whose;
    CREATE VIEW public.twin AS SELECT 'public' AS whose;
    GRANT SELECT ON ALL TABLES IN SCHEMA agent, public TO agent_ro;
    GRANT USAGE ON SCHEMA shop TO agent_ro)");
  test::Server server(db.url(), test::catalog_of({"agent.orders", "agent.\"Año 2026\"", "agent.pg_am", "agent.twin",
                                                  "public.twin", "agent.missing"}));

  expect(server, "ok",
         {"SELECT id FROM Agent.ORDERS", "SELECT id FROM\"orders\"", "SELECT id FROM ONLY (orders)",
          "SELECT id FROM orders *", "SELECT id FROM U&\"\\006Frders\"", "SELECT 'ñ', n FROM \"Año 2026\"",
          "SELECT agent.orders.id, orders.id FROM orders"});
  expect(server, "RELATION_NOT_ALLOWED",
         {"TABLE unlisted", "TABLE agent.unlisted", "SELECT id FROM shop.orders", "TABLE \"Orders\"", "TABLE twin",
          "TABLE \"año 2026\"", "TABLE pg_roles", "TABLE pg_catalog.pg_am", "TABLE information_schema.tables",
          "TABLE " + db.name() + ".agent.orders"});
  CHECK(server.value("TABLE pg_am") == "ours");
  CHECK(server.value("TABLE public.twin") == "public");
  expect(server, "INVALID_QUERY", {"TABLE missing"});

  // In every clause.
  for (const std::string sql :
       {"SELECT (?)", "SELECT 1 WHERE 1 IN (?)", "SELECT 1 GROUP BY (?)", "SELECT 1 HAVING EXISTS (?)",
        "SELECT 1 ORDER BY (?)", "SELECT 1 LIMIT (?)", "SELECT 1 OFFSET (?)", "SELECT DISTINCT ON ((?)) 1",
        "VALUES ((?))", "SELECT 1 UNION ?", "SELECT ARRAY(?)", "SELECT (ARRAY[1])[(?)]", "SELECT sum(1 ORDER BY (?))",
        "SELECT count(*) FILTER (WHERE EXISTS (?))", "SELECT count(*) OVER (ROWS (?) PRECEDING)",
        "SELECT 1 WINDOW w AS (PARTITION BY (?))", "SELECT 1 FROM generate_series(1, (?))",
        "SELECT 1 FROM orders a JOIN (SELECT) b ON EXISTS (?)", "WITH unused AS (?) SELECT 1"}) {
    const auto with = [&](const std::string& view) {
      return std::string(sql).replace(sql.find('?'), 1, "SELECT n FROM " + view);
    };
    expect(server, "ok", {with("\"Año 2026\"")});
    expect(server, "RELATION_NOT_ALLOWED", {with("unlisted")});
  }

  expect(server, "ok",
         {"WITH unlisted AS (SELECT 1) TABLE unlisted", "WITH pg_roles AS (SELECT 1) SELECT (TABLE pg_roles)",
          "WITH orders AS (SELECT id FROM orders) TABLE orders", "WITH a AS (SELECT 1), b AS (TABLE a) TABLE b",
          "WITH RECURSIVE b AS (TABLE a), a AS (SELECT 1) TABLE b", "WITH a AS (SELECT 1) TABLE a UNION TABLE a",
          "WITH a AS (SELECT 1) SELECT 1 LIMIT (TABLE a)"});
  expect(server, "RELATION_NOT_ALLOWED",
         {"WITH pg_roles AS (TABLE pg_roles) SELECT 1", "WITH b AS (TABLE pg_roles), pg_roles AS (SELECT 1) TABLE b",
          "SELECT FROM (WITH pg_roles AS (SELECT 1) SELECT 1) t, pg_roles",
          "(WITH pg_roles AS (SELECT 1) TABLE pg_roles) UNION SELECT 1 FROM pg_roles",
          "WITH \"PG_ROLES\" AS (SELECT 1) TABLE PG_ROLES", "WITH unlisted AS (SELECT 1) TABLE agent.unlisted"});
  CHECK(server.value("WITH pg_am AS (SELECT 'cte') TABLE agent.pg_am") == "ours");
  CHECK(server.value("WITH a AS (TABLE pg_am), pg_am AS (SELECT 'cte') TABLE a") == "ours");

  // A refusal does not tell whether the relation exists.
  const test::Json while_it_exists = server.select("TABLE unlisted");
  db.run("DROP VIEW agent.unlisted");
  CHECK(server.select("TABLE unlisted") == while_it_exists);
}

}  // namespace relation_test
