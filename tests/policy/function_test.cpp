#include "tests/policy/outcomes.h"

namespace function_test {

using test::expect;

TEST_CASE("functions, operators and types come from the built-in lists") {
  test::Database db;
  test::Server server(db.url());
  expect(server, "ok",
         {"SELECT lower('A'), PG_CATALOG.upper('a'), \"left\"('ab', 1), right('ab', 1), U&\"abs\"(1)",
          "SELECT substring('abc', 2), substring('abc' FROM 2), overlay('abc', 'x', 2), trim(both 'x' FROM 'xa')",
          "SELECT position('a' IN 'ba'), normalize('a'), 'a' IS NORMALIZED, extract(year FROM now())",
          "SELECT current_date, localtime(0), current_timestamp AT TIME ZONE 'UTC', make_interval(days => 1)",
          "SELECT (date '2026-01-01', date '2026-02-01') OVERLAPS (date '2026-01-09', interval '1' day)",
          "SELECT 'a' SIMILAR TO 'a', 'a' NOT ILIKE 'b' ESCAPE '!', 2 NOT BETWEEN SYMMETRIC 3 AND 1, 1 = ANY ('{1}')",
          "SELECT 1 OPERATOR(pg_catalog.+) 1, |/ 4, '{}'::jsonb ? 'a', concat(VARIADIC ARRAY[1, 2]), 'a' COLLATE \"C\"",
          "SELECT 1::text, CAST(1 AS double precision), '{a}'::varchar(3)[], bpchar(2) 'a', B'1', 'a'::\"char\"",
          "SELECT json_object('{a,1}'), '1'::json, pg_size_pretty(1024::int8), 1 ORDER BY 4 USING >"});
  expect(server, "FUNCTION_NOT_ALLOWED",
         {"SELECT set_config('app.tenant_id', '2', true)", "SELECT * FROM pg_catalog.current_setting('port')",
          "SELECT pg_sleep(0)", "SELECT pg_advisory_lock(1)", "SELECT nextval('s')", "SELECT version()",
          "SELECT * FROM ts_stat('SELECT 1')", "SELECT query_to_xml('SELECT 1', true, true, '')",
          "SELECT public.lower('a')", "SELECT \"LOWER\"('a')", "SELECT " + db.name() + ".pg_catalog.lower('a')",
          "SELECT count(*) OVER (ORDER BY pg_backend_pid())", "SELECT * FROM ROWS FROM (abs(1), version())",
          "SELECT COLLATION FOR ('a')", "SELECT TREAT('t' AS regclass)"});
  expect(server, "FUNCTION_NOT_ALLOWED",
         {"SELECT user", "SELECT current_role", "SELECT session_user", "SELECT current_catalog",
          "SELECT * FROM current_schema", "SELECT system_user",
          "WITH \"system_user\" AS (SELECT 1) SELECT * FROM system_user", "SELECT xmlelement(name a)",
          "SELECT * FROM xmltable('/a' PASSING '<a/>' COLUMNS a int)"});
  expect(server, "ok",
         {"WITH \"system_user\" AS (SELECT 1 AS \"system_user\") SELECT \"system_user\" FROM \"system_user\""});
  expect(server, "FUNCTION_NOT_ALLOWED",
         {"SELECT 'pg_am'::regclass", "SELECT regrole 'postgres'", "SELECT '{}'::regproc[]", "SELECT 1::oid",
          "SELECT NULL::shop.customers", "SELECT * FROM json_to_record('{}') t(a regclass)",
          "SELECT 'a' COLLATE public.c", "SELECT 1 FROM orders TABLESAMPLE system_rows(1)"});
  expect(server, "FUNCTION_NOT_ALLOWED",
         {"SELECT 1 === 1", "SELECT 1 OPERATOR(public.+) 1", "SELECT 1 === ANY (SELECT 1)",
          "SELECT 1 ORDER BY 1 USING OPERATOR(public.<)"});
}

TEST_CASE("allow adds functions, operators and types, and nothing beside them") {
  test::Database db(R"(
    CREATE FUNCTION twice(int) RETURNS int RETURN $1 * 2;
    CREATE FUNCTION thrice(int) RETURNS int RETURN $1 * 3;
    CREATE FUNCTION agent.twice(int) RETURNS int RETURN 0;
    CREATE FUNCTION named(OUT a int, OUT b text) AS 'SELECT 1, $$x$$' LANGUAGE sql;
    CREATE FUNCTION unnamed(OUT int, OUT text) AS 'SELECT 1, $$x$$' LANGUAGE sql;
    CREATE FUNCTION single(OUT n int) AS 'SELECT 1' LANGUAGE sql;
    CREATE TYPE pair AS (x int, y int);
    CREATE TYPE other AS (x int);
    CREATE FUNCTION make_pair(int, int) RETURNS pair RETURN ROW($1, $2)::pair;
    CREATE OPERATOR <+> (LEFTARG = int, RIGHTARG = int, FUNCTION = make_pair);
    CREATE OPERATOR <*> (LEFTARG = int, RIGHTARG = int, FUNCTION = make_pair))");
  test::Server server(db.url(), test::catalog_of({"agent.orders"}, R"(
allow:
  functions: [public.twice, public.named, public.unnamed, public.single]
  types: [public.pair]
  operators: [public.<+>])"));

  CHECK(server.value("SELECT twice(2) + public.twice(1)") == 6);
  expect(server, "ok",
         {"SELECT t.a, t.b, (named()).b FROM named() t", "SELECT t.column2 FROM unnamed() t",
          "SELECT t.n, t FROM single() t", "SELECT (ROW(1, 2)::pair).y", "SELECT p.x FROM unnest('{}'::pair[]) p",
          "SELECT 1 <+> 2, 1 OPERATOR(public.<+>) 2"});
  expect(server, "FUNCTION_NOT_ALLOWED",
         {"SELECT thrice(1)", "SELECT agent.twice(1)", "SELECT make_pair(1, 2)", "SELECT NULL::other", "SELECT 1 <*> 2",
          "SELECT 1 OPERATOR(agent.<+>) 2"});
  expect(server, "INVALID_QUERY",
         {"SELECT pg_typeof.pg_typeof FROM single() pg_typeof", "SELECT (ROW(1, 2)::pair).pg_typeof",
          "SELECT pg_typeof.pg_typeof FROM coalesce(1 <+> 2) pg_typeof",
          "SELECT (SELECT (column2).pg_typeof FROM unnamed()) FROM (SELECT 1 AS pg_typeof) column2"});
}

}  // namespace function_test
