#include "server/database/connection/failure.h"
#include "tests/policy/outcomes.h"

namespace error_test {

using test::mentions;

TEST_CASE("an error says where it is and what to do next") {
  struct Case {
    const char* sql;
    const char* error;
    const char* advice;
    int position;
  };
  test::Database db;
  test::Server server(db.url());
  for (const Case& expected : std::initializer_list<Case>{
           {"SELECT 'ñ' FROM order_s", "RELATION_NOT_ALLOWED", "Did you mean agent.orders?", 17},
           {"SELECT sum(total_cent) FROM orders", "INVALID_QUERY", "Did you mean total_cents?", 12},
           {"SELECT o.stauts FROM orders o", "INVALID_QUERY", "Did you mean status?", 8},
           {"SELECT zzz FROM customers", "INVALID_QUERY", "id, name, country", 8},
           {"SELECT zzz.id FROM orders o", "INVALID_QUERY", "The names here are o.", 8},
           {"SELECT \"hello\"", "INVALID_QUERY", "single quotes", 8},
           {"SELECT 1 FROM orders JOIN customers USING (name)", "INVALID_QUERY", "Join with ON", 0},
           {"SELECT ifnull(1, 2)", "FUNCTION_NOT_ALLOWED", "coalesce", 8},
           {"SELECT 1, lenght('a')", "FUNCTION_NOT_ALLOWED", "Did you mean length?", 11},
           {"SELECT count(*) FROM user", "FUNCTION_NOT_ALLOWED", "in double quotes", 22},
           {"SELECT 1::datetime", "FUNCTION_NOT_ALLOWED", "timestamptz", 11},
           {"SELECT '日本' FROM FROM", "SYNTAX_ERROR", "PostgreSQL's dialect", 18},
           {"SELECT 1é", "SYNTAX_ERROR", "PostgreSQL's dialect", 8},
           {"SELECT TOP 5 id FROM orders", "SYNTAX_ERROR", "LIMIT", 12},
           {"SELECT `a b` FROM orders", "SYNTAX_ERROR", "double quotes", 12},
           // PostgreSQL's own errors, whose positions are in the edited text.
           {"; SELECT lower('é'), 1::text FROM orders, customers WHERE id = 1", "INVALID_QUERY", "alias", 59},
           {"SELECT abs(1), lower(1, 2)", "INVALID_QUERY", "type casts", 16},
           {"SELECT status, count(*) FROM orders", "INVALID_QUERY", "Group by", 8},
           {"SELECT id / 0 FROM orders", "INVALID_QUERY", "nullif", 0},
           {"SELECT count(*) FROM orders a, orders b, orders c, orders d", "COST_EXCEEDED", "filter", 0},
       }) {
    const test::Json result = server.select(expected.sql);
    CAPTURE(expected.sql, result);
    CHECK(result.value("error", "ok") == expected.error);
    CHECK(mentions(result.value("hint", ""), expected.advice));
    CHECK(result.value("position", 0) == expected.position);
  }
}

TEST_CASE("an error from behind a view shows no hidden name") {
  test::Database db(R"(
    CREATE FUNCTION secret_cast() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN 'secret'::text::int; END $$;
    CREATE FUNCTION secret_read() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN (TABLE secret_gone); END $$;
    CREATE TABLE secret_table (n int);
    CREATE TABLE secret_loop (n int);
    ALTER TABLE secret_loop ENABLE ROW LEVEL SECURITY;
    CREATE POLICY loop ON secret_loop USING (EXISTS (TABLE secret_loop));
    CREATE MATERIALIZED VIEW secret_copy AS SELECT 1 WITH NO DATA;
    CREATE VIEW agent.casts AS SELECT secret_cast() AS n;
    CREATE VIEW agent.reads AS SELECT secret_read() AS n;
    CREATE VIEW agent.ungranted WITH (security_invoker) AS TABLE secret_table;
    CREATE VIEW agent.loops WITH (security_invoker) AS TABLE secret_loop;
    CREATE VIEW agent.unfilled AS TABLE secret_copy;
    GRANT SELECT ON ALL TABLES IN SCHEMA agent TO agent_ro;
    GRANT SELECT ON secret_loop TO agent_ro)");
  test::Server server(
      db.url(), test::catalog_of({"agent.casts", "agent.reads", "agent.ungranted", "agent.loops", "agent.unfilled"}));
  for (const std::string view : {"casts", "reads", "ungranted", "loops", "unfilled"}) {
    const test::Json result = server.select("TABLE " + view);
    CAPTURE(view, result);
    CHECK(result.value("error", "ok") == (view == "ungranted" ? "PERMISSION_DENIED" : "INVALID_QUERY"));
    CHECK(!mentions(result.dump(), "secret"));
  }
  CHECK(mentions(server.select("SELECT '{\"function\": }'::jsonb")["message"], "invalid input syntax for type json"));
}

TEST_CASE("a function is suggested for the start of its name, but not for any part") {
  const test::Database db;
  test::Server server(db.url());
  CHECK(mentions(server.select("SELECT json_build(1)")["hint"], "Did you mean json_build_"));
  CHECK(!mentions(server.select("SELECT version()")["hint"], "Did you mean"));
}

TEST_CASE("an error from an unknown place is withheld, in any language") {
  const auto shown_from = [](const char* context) {
    database::SqlFailure failure("22P02", "secret");
    failure.of_callers_sql = true;
    failure.context = context;
    return database::explain(failure).message == "secret";
  };
  CHECK(shown_from(""));
  CHECK(shown_from("JSON data, line 1: x\nparallel worker"));
  CHECK(!shown_from("función PL/pgSQL f() en la línea 1"));
  CHECK(!shown_from("remote SQL command: SELECT n FROM t"));
  CHECK(!shown_from("JSON data, line 1: x\nSQL function \"f\" statement 1"));
}

}  // namespace error_test
