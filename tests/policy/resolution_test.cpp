// pg_typeof takes any value, so `x.pg_typeof` is a call wherever it is not a column.

#include "server/database/connection/connect.h"
#include "tests/policy/outcomes.h"

namespace resolution_test {

using test::expect;

namespace {

constexpr const char* nested_columns = R"sql(
  CREATE TYPE agent.place AS (city text, zip int);
  CREATE TYPE agent.tour AS RANGE (subtype = agent.place);
  CREATE TABLE agent.guides (id int, home agent.place, visited agent.place[], tour agent.tour, words tsvector);
  INSERT INTO agent.guides VALUES (1, '(Lima,1)', '{"(Oslo,2)"}', '(,)', 'a b');
  CREATE TABLE agent.staff (id int, salary int, name text);
  GRANT SELECT ON agent.guides TO agent_ro;
  GRANT SELECT (id, name) ON agent.staff TO agent_ro)sql";

std::string catalog() { return test::catalog_of({"agent.customers", "agent.orders", "agent.guides", "agent.staff"}); }

}  // namespace

TEST_CASE("ordinary uses of names are accepted") {
  test::Database db(nested_columns);
  test::Server server(db.url(), catalog());
  // Outputs
  expect(server, "ok",
         {"SELECT lower(status) AS s, count(*) AS n FROM orders GROUP BY s ORDER BY n, 1",
          "SELECT lower(status) AS s, currency FROM orders GROUP BY GROUPING SETS ((s, currency), ROLLUP (s), ())",
          "SELECT DISTINCT ON (who) customer_id AS who, id FROM orders ORDER BY who, created_at DESC",
          "SELECT count(*) FROM orders GROUP BY status ORDER BY count",
          "SELECT id AS a FROM orders UNION SELECT id FROM customers ORDER BY a", "VALUES (1) ORDER BY column1 + 1",
          ("SELECT t.max, t.int4, t.case, t.coalesce, t.id, t.\"?column?\" FROM (SELECT max(id), 1::int, "
           "CASE WHEN true THEN 1 END, coalesce(1), (SELECT id FROM guides), 1 FROM orders) t"),
          ("SELECT sum(id) OVER (w RANGE interval '1 day' PRECEDING EXCLUDE TIES) FROM orders o "
           "WINDOW w AS (PARTITION BY o.status ORDER BY o.created_at)")});
  // Joins
  expect(server, "ok",
         {"SELECT id, o.id, c.id, j.id FROM orders o FULL JOIN customers c USING (id) AS j",
          "SELECT j.name, j.currency FROM (orders NATURAL JOIN customers) j",
          "SELECT j.k, j.status FROM (orders JOIN customers USING (id)) j(k)",
          ("SELECT o.id FROM customers c LEFT JOIN LATERAL (SELECT id FROM orders WHERE customer_id = c.id LIMIT 1) o "
           "ON true"),
          "SELECT (SELECT max(x.n) FROM (SELECT c.id AS n) x) FROM customers c",
          "SELECT p.id FROM (SELECT 100 AS n) s, LATERAL (SELECT id FROM guides TABLESAMPLE bernoulli (s.n)) p"});
  // Recursion
  expect(server, "ok",
         {"WITH RECURSIVE r AS (SELECT 1 AS n UNION ALL SELECT r.n + 1 FROM r WHERE r.n < 3) SELECT r.n FROM r",
          "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SEARCH DEPTH FIRST BY n SET o "
          "CYCLE n SET seen USING p SELECT *, r.seen, r.p FROM r WHERE NOT seen ORDER BY r.o"});
  // Functions in FROM
  expect(server, "ok",
         {"SELECT g, g.g, h.n, h.ordinality FROM generate_series(1, 2) g, generate_series(1, g) WITH ORDINALITY h(n)",
          "SELECT e.value, e ->> 'a', p.key FROM jsonb_array_elements('[{\"a\": 1}]') e, jsonb_each(e) p",
          "SELECT r.a FROM jsonb_to_recordset('[{\"a\": 1}]') AS r(a int)",
          "SELECT u.a, u.b FROM unnest(ARRAY[1], ARRAY['x']) u(a, b)",
          "SELECT r.abs, r.a FROM ROWS FROM (abs(1), json_to_record('{}') AS (a int)) r",
          "SELECT v.city, w.lexeme FROM guides p, unnest(p.visited) v, unnest(p.words) w",
          "SELECT r.city FROM guides, jsonb_populate_record(home, '{}') r"});
  // Rows and fields
  expect(server, "ok",
         {("SELECT (home).city, (p.home).*, visited[1].zip, (p).id, (p.*).home.zip, to_jsonb(p), count(p.*) OVER () "
           "FROM guides p"),
          "SELECT (jsonb_each('{\"a\": 1}')).key, (ROW(1, 2)).f2", "SELECT (unnest(visited)).city FROM guides",
          "SELECT (e).value FROM (SELECT jsonb_each('{\"a\": 1}') AS e) t",
          "SELECT ((array_agg(p))[1]).id, ((SELECT c FROM guides c LIMIT 1)).id FROM guides p",
          "SELECT (t.home).city FROM (SELECT home FROM guides UNION SELECT home FROM guides) t"});
}

TEST_CASE("a call that looks like a column is refused") {
  test::Database db(nested_columns);
  test::Server server(db.url(), catalog());
  db.run("SET search_path = agent");
  for (const std::string sql : {
           "SELECT c.pg_typeof FROM customers c",
           "SELECT agent.customers.pg_typeof FROM customers",
           "SELECT ('a'::text).pg_typeof",
           "SELECT s.pg_typeof FROM lower('a') s",
           "SELECT (home).city.pg_typeof FROM guides",
           "SELECT visited[1].pg_typeof FROM guides",
           "SELECT t.pg_typeof FROM (SELECT 1 AS pg_typeof) t(renamed)",
           "SELECT t.pg_typeof FROM (SELECT 1 AS a UNION SELECT 1 AS pg_typeof) t",
           // The name is in sight, but another takes its place.
           "SELECT (SELECT t.pg_typeof FROM abs(1) t) FROM (SELECT 1 AS pg_typeof) t",
           "SELECT (SELECT x FROM (SELECT 1 AS pg_typeof) t, (SELECT t.pg_typeof AS x) u) FROM abs(1) t",
           ("SELECT (SELECT 1 FROM (SELECT 1 AS pg_typeof) t, abs(1) a JOIN abs(2) b ON t.pg_typeof IS NULL) "
            "FROM abs(1) t"),
           "SELECT (SELECT t.pg_typeof FROM ((SELECT 1 AS pg_typeof) t CROSS JOIN abs(1)) j) FROM abs(1) t",
           ("SELECT (SELECT 1 FROM (SELECT 1 AS pg_typeof) t, guides TABLESAMPLE system (length(t.pg_typeof::text))) "
            "FROM abs(1) t"),
           "SELECT (SELECT (tableoid).pg_typeof FROM guides) FROM (SELECT 1 AS pg_typeof) tableoid",
           ("SELECT (SELECT (city).pg_typeof FROM (SELECT (SELECT * FROM unnest(ARRAY[ROW(1) IS NULL]) city)) s) "
            "FROM (SELECT 1 AS pg_typeof) city"),
           // PostgreSQL has lost the record's fields, or the new names of a view's.
           "SELECT ((SELECT s FROM (SELECT 1 AS pg_typeof) s)).pg_typeof",
           "SELECT (first_value(s) OVER ()).pg_typeof FROM (SELECT 1 AS pg_typeof) s",
           "SELECT ((array_agg(s))[1]).pg_typeof FROM (SELECT 1 AS pg_typeof) s",
           "SELECT (ROW(s)).f1.pg_typeof FROM (SELECT 1 AS pg_typeof) s",
           "SELECT (x).pg_typeof FROM (SELECT c AS x FROM customers c(pg_typeof)) s",
           "SELECT (x).pg_typeof FROM (SELECT v AS x FROM guides, unnest(visited) v(pg_typeof)) s",
           // The result is a row, so the alias names no column.
           "SELECT pg_typeof.pg_typeof FROM guides, unnest(visited) pg_typeof",
           "SELECT pg_typeof.pg_typeof FROM guides, unnest(words) pg_typeof",
           "SELECT pg_typeof.pg_typeof FROM guides, coalesce(home) pg_typeof",
           "SELECT pg_typeof.pg_typeof FROM guides, lower(multirange(tour)) pg_typeof",
           "SELECT pg_typeof.pg_typeof FROM guides, json_populate_record(from_json => '{}', base => home) pg_typeof",
           // A star stands for other columns than it seems to.
           ("WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n FROM r) CYCLE n SET pg_typeof USING p "
            "SELECT s.pg_typeof FROM (SELECT * FROM r) s"),
           ("SELECT (s.b).pg_typeof FROM (SELECT j.*, 1, t FROM (SELECT 1 AS pg_typeof) t, guides, abs(1) zip "
            "JOIN coalesce(home) USING (zip) AS j) s(a, b)"),
       }) {
    CAPTURE(sql);
    const test::Json result = server.select(sql);
    CHECK(result.value("error", "ok") == "INVALID_QUERY");
    CHECK(server.audit_events().back().value("cost", test::Json()).is_null());
    // Each would indeed make the call.
    db.run("CREATE TEMP VIEW probe AS SELECT 1 FROM (" + sql + ") q");
    CHECK(db.value("SELECT ev_action LIKE '%:funcid ' || 'pg_typeof'::regproc::oid || ' %' FROM pg_rewrite "
                   "WHERE ev_class = 'probe'::regclass") == "t");
    db.run("DROP VIEW probe");
  }
}

TEST_CASE("a column without a grant is never named") {
  test::Database db(nested_columns);
  test::Server server(db.url(), catalog());
  expect(server, "ok", {"SELECT id, s.name FROM staff s", "SELECT count(*) FROM staff"});
  expect(server, "INVALID_QUERY",
         {"SELECT salary FROM staff", "SELECT s.salary FROM staff s", "SELECT xmin FROM guides"});
  expect(server, "PERMISSION_DENIED", {"TABLE staff", "SELECT s.* FROM staff s", "SELECT (s).* FROM staff s"});
  for (const char* sql :
       {"SELECT salry FROM staff", "SELECT s.salry FROM staff s", "TABLE staff", "SELECT to_jsonb(s) FROM staff s",
        "SELECT 1 FROM staff a NATURAL JOIN staff b", "SELECT salry FROM staff, guides, coalesce(home)"}) {
    const test::Json result = server.select(sql);
    CAPTURE(sql, result);
    CHECK(result["status"] == "error");
    CHECK(!test::mentions(result.dump(), "salary"));
  }
}

TEST_CASE("a name that another encoding would read differently is refused") {
  const auto superuser = database::connect({test::cluster().url()});
  superuser->run_script("CREATE DATABASE latin_names ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
  database::connect({test::cluster().url("latin_names")})
      ->run_script(R"(CREATE VIEW trámites AS SELECT 1 AS año, 'Área' AS "Área"; GRANT SELECT ON trámites TO PUBLIC)");
  std::string long_name;
  for (int i = 0; i < 32; ++i) long_name += "é";
  const std::string cut_alike = "SELECT (SELECT " + long_name + "a.sign FROM (SELECT 7 AS sign) " + long_name +
                                "b) FROM abs(1) " + long_name + "a";
  const std::string folded = R"(SELECT (SELECT "É".sign FROM (SELECT 7 AS sign) É) FROM abs(1) "É")";
  {
    test::Server latin(test::cluster().url("latin_names", "agent_ro"), test::catalog_of({"public.trámites"}));
    expect(latin, "ok",
           {"SELECT Año, t.\"Área\" FROM trámites t WHERE \"Área\" = 'Área' -- Área", "SELECT 'Éz" + long_name + "'"});
    expect(latin, "INVALID_QUERY", {cut_alike, folded});
  }
  superuser->run_script("DROP DATABASE latin_names WITH (FORCE)");

  test::Database db;
  test::Server utf8(db.url());
  CHECK(utf8.value(cut_alike) == 7);
  CHECK(utf8.value(folded) == 7);
}

}  // namespace resolution_test
