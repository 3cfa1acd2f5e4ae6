#include "tests/advice/store.h"

namespace no_match_test {

using namespace test::store;
using test::mentions;

TEST_CASE("NO_MATCH names the text that does not occur, and the nearest values") {
  const test::Database db(tables);
  test::Server server(db.url(), catalog("columns: {state: {values: [open, paid, void, lost]}}"));
  const std::string buyers = "SELECT id FROM buyers WHERE ";
  for (const std::string& sql :
       {buyers + "city = 'Zurich'", buyers + "'zürich' = city", buyers + "city IN ('Zuerich')",
        buyers + "lower(city) = 'Zürich'", buyers + "city ILIKE '%zurich%'", buyers + "city = ANY (ARRAY['Züirch'])",
        buyers + "company = 'Firm 1' AND city = 'Zurich'",
        std::string("SELECT count(*), sum(credit) FROM (SELECT city AS c, credit FROM buyers) b WHERE c = 'Zurich'"),
        std::string("SELECT sum(CASE city WHEN 'Zurich' THEN 1.5 ELSE 0.00 END) FROM buyers")}) {
    CAPTURE(sql);
    CHECK(server.warnings(sql) == "NO_MATCH");
    CHECK(mentions(message_of(server, sql), "nearest values are: 'Zürich'"));
  }
  CHECK(mentions(message_of(server, buyers + "city = 'NYC'"), "nearest values are: 'New York'"));
  CHECK(message_of(server, buyers + "city = 'qq'") ==
        "No row of public.buyers has city = 'qq'. If you expected one, look at the column's values first.");
  expect(server, "NO_MATCH", {buyers + R"(city = 'it''s \ {0} "; --')", buyers + "city = ''"});
  expect(server, "",
         {buyers + "city = 'Oslo' AND id < 0", buyers + "city IN ('Oslo', 'Zurich')", buyers + "id = '999'",
          buyers + "city <> 'Zurich' AND id < 0", buyers + "substr(city, 1, 1) = 'q'",
          "SELECT count(*) FILTER (WHERE city = 'Zurich'), 10 AS ten FROM buyers",
          "SELECT id FROM sales WHERE state = 'lost'"});
  expect(server, "UNKNOWN_VALUE", {"SELECT id FROM sales WHERE state = 'Open'"});
}

TEST_CASE("NO_MATCH reads as the caller, and leaves the audit event that of the caller's statement") {
  const test::Database db;
  test::Server server(db.url());
  const std::string sql = "SELECT id FROM customers WHERE name = 'Acme Logistics'";
  CHECK(mentions(message_of(server, sql), "nearest values are: 'Acme Trading'"));
  CHECK_FALSE(mentions(message_of(server, "SELECT id FROM customers WHERE name = 'Dune Logistic'"), "Logistics"));
  server.tenant = "2";
  CHECK(server.warnings(sql).empty());
  const std::vector<test::Json> events = server.audit_events();
  REQUIRE(events.size() == 3);
  for (const char* field : {"fingerprint", "views", "sql"}) CHECK(events[0].at(field) == events[2].at(field));
}

TEST_CASE("NO_MATCH is left out for a named query, and past a limit") {
  const test::Database db(tables + R"(
    CREATE TABLE long_list AS SELECT n AS id, 'item ' || n AS label FROM generate_series(1, 20000) n;
    CREATE INDEX ON long_list (id); ANALYZE long_list; GRANT SELECT ON long_list TO agent_ro)");
  const std::string views = catalog() + "  - {name: long_list}\n";
  const std::string sql = "SELECT id FROM long_list WHERE id = 1 AND label = 'iten 1'";
  test::Server server(db.url(), views + "queries: [{name: find, description: Finds., sql: \"" + sql + "\"}]");
  CHECK(server.warnings(sql) == "NO_MATCH");
  CHECK_FALSE(server.call("find").contains("warnings"));
  CHECK(test::Server(db.url(), views + "limits: {max_cost: 50}").warnings(sql).empty());

  const std::string three =
      "SELECT id FROM buyers WHERE email IN ('b1@example.com', 'b2@example.com', 'b3@example.com')";
  CHECK(server.warnings(three) == "NO_MATCH NO_MATCH NO_MATCH");
  CHECK(test::Server(db.url(), views + "limits: {response_size_limit_bytes: 512}").outcome(three) == "ok");
}

TEST_CASE("a search that outlasts its time does not cost the result, and claims nothing") {
  // The view is quick for one label, and takes a minute to read whole.
  const test::Database db(R"(
    CREATE TABLE items AS SELECT 'item ' || n AS label FROM generate_series(1, 60) n;
    CREATE FUNCTION slowly(text) RETURNS bool LANGUAGE plpgsql STABLE COST 1000
      SET search_path = pg_catalog AS 'BEGIN PERFORM pg_sleep(1); RETURN true; END';
    CREATE VIEW slow_items AS SELECT label FROM items WHERE slowly(label); GRANT SELECT ON slow_items TO agent_ro)");
  test::Server server(db.url(), "{version: 1, views: [{name: slow_items}], limits: {query_timeout_ms: 2000}}");
  CHECK(server.warnings("SELECT FROM slow_items WHERE label = 'iten 1'").empty());
  CHECK(server.outcome("SELECT 1") == "ok");
}

TEST_CASE("without free_form_sql, no statement gets NO_MATCH") {
  const test::Database db(tables);
  const std::string sql = "SELECT id FROM buyers WHERE city = 'Zurich'";
  test::Server server(
      db.url(), catalog() + "free_form_sql: false\nqueries: [{name: find, description: Finds., sql: \"" + sql + "\"}]");
  const test::Json found = server.call("find");
  CHECK(found.at("row_count") == 0);
  CHECK_FALSE(found.contains("warnings"));
  CHECK(server.select(sql).contains("error"));
}

}  // namespace no_match_test
