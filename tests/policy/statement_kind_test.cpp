#include "tests/policy/outcomes.h"
#include "tests/support/text.h"

namespace statement_kind_test {

using test::expect;

TEST_CASE("only one SELECT that reads is run") {
  test::Database db("GRANT ALL ON ALL TABLES IN SCHEMA agent, shop TO agent_ro");
  test::Server server(db.url());
  const std::string digest = "SELECT md5(string_agg(o::text, '' ORDER BY id)) FROM shop.orders o";
  const std::string before = db.value(digest);

  expect(server, "ok",
         {"SELECT 1", "SELECT", "select 1;", ";; SELECT 1 ;;", "SELECT 1 -- end", "SELECT 1; -- ; DROP VIEW orders",
          "/* a /* nested; */ comment */ SELECT 1", "VALUES (1), (2)", "TABLE orders", "((SELECT 1))",
          "(SELECT 1 LIMIT 1) UNION (SELECT 2) ORDER BY 1", "WITH a AS MATERIALIZED (SELECT 1) TABLE a",
          "SELECT 'DELETE FROM orders', $x$; DROP$x$, E'\\'; --' AS \"update\"",
          "SELECT id FROM orders ORDER BY status FETCH FIRST 2 ROWS WITH TIES"});
  expect(server, "STATEMENT_BLOCKED",
         {"DELETE FROM orders",
          "UPDATE orders SET status = 'OPEN'",
          "INSERT INTO orders SELECT * FROM orders",
          "MERGE INTO orders USING customers ON true WHEN MATCHED THEN DELETE",
          "TRUNCATE shop.orders",
          "CREATE TABLE t AS SELECT 1",
          "DROP VIEW orders",
          "GRANT ALL ON orders TO PUBLIC",
          "LOCK orders",
          "CALL p()",
          "DO $$ BEGIN END $$",
          "COPY orders TO STDOUT",
          "EXPLAIN SELECT 1",
          "SET app.tenant_id = 2",
          "RESET ALL",
          "SHOW search_path",
          "COMMIT",
          "PREPARE p AS SELECT 1",
          "DECLARE c CURSOR FOR SELECT 1",
          "NOTIFY c",
          "REPLACE INTO orders VALUES (1)",
          "exec p 1"});
  expect(server, "STATEMENT_BLOCKED", {"-- nothing", ";", "SELECT 1; SELECT 2", "SELECT '\\'; DELETE FROM orders --'"});
  expect(server, "STATEMENT_BLOCKED",
         {"SELECT 1 INTO t", "SELECT 1 INTO t UNION SELECT 2", "SELECT id FROM orders FOR KEY SHARE",
          "SELECT (SELECT id FROM orders LIMIT 1 FOR UPDATE)", "(TABLE orders FOR SHARE) UNION TABLE orders",
          "WITH d AS (DELETE FROM orders RETURNING id) SELECT 1",
          "SELECT * FROM (WITH u AS (UPDATE orders SET status = 'OPEN') SELECT 1) t", "VALUES (DEFAULT)"});
  expect(server, "SYNTAX_ERROR", {"SELEC 1", "SELECT 1) q, (SELECT 2", "SELECT 1 /* open", "SELECT 'open"});
  expect(server, "INVALID_ARGUMENT", {std::string("SELECT 1\0, 2", 12)});
  expect(server, "INVALID_QUERY", {"SELECT $1"});
  CHECK(db.value(digest) == before);
}

TEST_CASE("a statement's size and depth are bounded") {
  test::Database db;
  test::Server server(db.url());
  using test::repeated;
  expect(server, "ok",
         {"SELECT 1" + repeated(" + 1", 300), "SELECT 1" + repeated(" UNION ALL SELECT 1", 300),
          "SELECT 1 IN (1" + repeated(", 1", 10000) + ")"});
  expect(server, "INPUT_TOO_LARGE",
         {"SELECT 1" + repeated(" ", 70000), "SELECT 1" + repeated("+1", 30000),
          "SELECT " + repeated("(SELECT ", 4000) + "1" + repeated(")", 4000),
          repeated("SELECT *, * FROM (", 30) + "SELECT 1" + repeated(") t", 30)});
}

TEST_CASE("the role's own settings do not change how a statement is read") {
  test::Database db;
  for (const char* setting : {"standard_conforming_strings = off", "search_path = shop", "app.tenant_id = 2"}) {
    db.run("ALTER DATABASE " + db.name() + " SET " + setting);
  }
  test::Server server(db.url());
  CHECK(server.value("SELECT 'a\\' AS x, 1 --', current_user") == "a\\");
  CHECK(server.value("SELECT count(*) FROM customers") == 40);
}

}  // namespace statement_kind_test
