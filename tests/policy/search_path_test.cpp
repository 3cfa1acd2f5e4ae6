#include "base/clock.h"
#include "tests/policy/outcomes.h"

namespace search_path_test {

using test::expect;

namespace {

constexpr const char* extensions = R"(
  CREATE EXTENSION citext;
  CREATE EXTENSION pg_trgm;
  CREATE TYPE mood AS ENUM ('sad', 'glad');
  CREATE VIEW agent.users AS SELECT email::citext, nick::varchar, 'glad'::mood AS mood
    FROM (VALUES ('Ana@Example.org', 'ana'), ('ZOE@example.org', 'zoe'), ('bob@example.org', 'bob')) v(email, nick);
  GRANT SELECT ON agent.users TO agent_ro;)";

constexpr const char* overloads = R"(
  CREATE FUNCTION always(varchar, varchar) RETURNS boolean RETURN true;
  CREATE OPERATOR = (LEFTARG = varchar, RIGHTARG = varchar, FUNCTION = always);
  CREATE OPERATOR >= (LEFTARG = varchar, RIGHTARG = varchar, FUNCTION = always);
  CREATE FUNCTION lower(varchar) RETURNS text RETURN 'overload';
  CREATE FUNCTION strpos(varchar, varchar) RETURNS int RETURN -1;
  CREATE FUNCTION unnest(int[], int[]) RETURNS int RETURN -1;
  CREATE FUNCTION "json_value"(text, text) RETURNS text RETURN 'overload';
  CREATE DOMAIN public.date AS text;)";

}  // namespace

TEST_CASE("an extension's type keeps its operators and functions") {
  test::Database db(extensions);
  test::Server server(db.url(), test::catalog_of({"agent.users", "agent.orders"}));
  for (const char* sql :
       {"SELECT count(*) FROM users WHERE email = 'ana@example.ORG'",
        "SELECT count(*) FROM users WHERE email IN ('ana@example.ORG', 'x')",
        "SELECT count(*) FROM users WHERE email LIKE 'ANA%'",
        "SELECT min(strpos(email, 'ANA')) FROM users WHERE nick < 'b'",
        "SELECT count(*) FROM (TABLE users) u(e) WHERE e = 'ANA@example.org'",
        "SELECT count(*) FROM users JOIN (SELECT 'ANA@example.org'::citext AS email) t USING (email)",
        "SELECT count(*) FROM users WHERE (SELECT email = 'ANA@example.org' FROM coalesce(ROW(1) IS NULL))"}) {
    CAPTURE(sql);
    CHECK(server.value(sql) == 1);
  }
  CHECK(server.value("SELECT max(email) FROM users") == "ZOE@example.org");
  CHECK(server.value("SELECT count(*) FROM users WHERE mood > 'sad'::mood") == 3);
  expect(server, "FUNCTION_NOT_ALLOWED",
         {"SELECT citext_hash(email) FROM users", "SELECT similarity(email, 'a') FROM users",
          "SELECT email <% 'a' FROM users"});
  // citext overloads replace, so it stays bare, and could mean a field.
  expect(server, "INVALID_QUERY",
         {"SELECT pg_typeof.pg_typeof FROM (SELECT u AS replace FROM users u) s, replace(s) pg_typeof"});
}

TEST_CASE("a user's overload never stands in for a built-in") {
  test::Database db(std::string(extensions) + overloads);
  test::Server server(db.url(), test::catalog_of({"agent.users"}));
  CHECK(server.value("SELECT count(*) FROM users WHERE nick = 'ana'::varchar") == 1);
  CHECK(server.value("SELECT strpos('ab'::varchar, 'b'::varchar)") == 2);
  CHECK(server.value("SELECT lower('A'::varchar), email FROM users") == "a");
  CHECK(server.value("SELECT '2026-1-2'::date, email FROM users") == "2026-01-02");
  CHECK(server.value("SELECT a, email FROM users, unnest(ARRAY[7], ARRAY[8]) u(a)") == 7);
  CHECK(server.value("SELECT count(email) FROM users WHERE nick OPERATOR(pg_catalog.=) 'ana'::varchar") == 1);

  // With a citext column in use, the overloads' schema is on the search path.
  for (const std::string use :
       {"nick = nick", "nick IN (nick)", "nick IN (SELECT nick)", "nullif(nick, nick)", "nick IS DISTINCT FROM nick",
        "CASE nick WHEN nick THEN 1 END", "(nick, 1) = (nick, 1)", "nick BETWEEN nick AND nick",
        "nick = ANY (ARRAY[nick])", "strpos(nick, nick)", "(SELECT count(*) FROM users a JOIN users b USING (nick))",
        "(SELECT count(*) FROM (SELECT nick) a NATURAL JOIN (SELECT nick) b)"}) {
    expect(server, "ok", {"SELECT " + use + " FROM users"});
    expect(server, "FUNCTION_NOT_ALLOWED", {"SELECT email, " + use + " FROM users"});
  }
  expect(server, "FUNCTION_NOT_ALLOWED",
         {"SELECT email, nick OPERATOR(public.=) nick FROM users", "SELECT email, json_value('1', '$') FROM users"});
}

TEST_CASE("allow brings in an extension's function or operator, and a user's overload") {
  test::Database db(std::string(extensions) + overloads);
  test::Server server(db.url(), test::catalog_of({"agent.users"}, R"(
allow:
  functions: [public.similarity]
  operators: [public.%, public.=]
  types: [public.citext])"));
  CHECK(server.value("SELECT similarity('word', 'word')") == 1);
  CHECK(server.value("SELECT 'word' % 'words'::text") == true);
  CHECK(server.value("SELECT 2 + 7 % 4") == 5);
  CHECK(server.value("SELECT 'a'::citext = 'A'") == true);
  CHECK(server.value("SELECT 'a'::varchar = 'b'::varchar") == true);
  expect(server, "FUNCTION_NOT_ALLOWED",
         {"SELECT word_similarity('a', 'b')", "SELECT 'a' <% 'b'", "SELECT 7 % 4 >= 1"});
}

TEST_CASE("citext is refused, not compared as text, when its schema is out of reach") {
  test::Database db(std::string(extensions) + "REVOKE USAGE ON SCHEMA public FROM PUBLIC");
  test::Server server(db.url(), test::catalog_of({"agent.users"}));
  expect(server, "ok", {"SELECT nick FROM users"});
  expect(server, "PERMISSION_DENIED", {"SELECT nick FROM users WHERE email = 'ana@example.org'"});
}

TEST_CASE("a statement may cast to the types that listed columns have, and to no other") {
  test::Database db(std::string(extensions) + R"(
    CREATE DOMAIN year AS integer CHECK (VALUE > 1900);
    CREATE TYPE address AS (city text, since year);
    CREATE TYPE span AS RANGE (subtype = float8);
    CREATE DOMAIN relation AS regclass;
    CREATE FUNCTION is_known(text) RETURNS boolean SECURITY DEFINER RETURN true;
    CREATE DOMAIN ssn AS text CHECK (is_known(VALUE));
    CREATE DOMAIN amount AS integer;
    CREATE DOMAIN agent.amount AS numeric;
    CREATE TYPE secret AS ENUM ('a');
    CREATE TYPE unlisted AS ENUM ('a');
    CREATE TABLE agent.homes (homes address[], floor span, source relation, secret secret, ssns ssn[], a amount, b agent.amount);
    CREATE TABLE agent.other (unlisted unlisted);
    GRANT SELECT (homes, floor, source, ssns, a, b) ON agent.homes TO agent_ro;
    GRANT SELECT ON agent.other TO agent_ro)");
  test::Server server(db.url(), test::catalog_of({"agent.users", "agent.homes"}));
  CHECK(server.value("SELECT enum_range(NULL::mood)") == test::Json{"sad", "glad"});
  CHECK(server.value("SELECT 'a'::public.citext = 'A'") == true);
  CHECK(server.value("SELECT '[1,2)'::span @> 1.5::float8") == true);
  CHECK(server.value("SELECT to_tsvector('english'::regconfig, 'cats') @@ 'cat'::tsquery") == true);
  expect(server, "ok", {"SELECT ('a', 2000)::address = ANY (homes), 2000::year FROM homes"});
  CHECK(server.value("SELECT 1.5::agent.amount") == "1.5");
  CHECK(server.select("SELECT 1::year, count(*) FROM homes")["message"] ==
        "A value was cast to a domain whose constraint it breaks.");
  expect(server, "FUNCTION_NOT_ALLOWED",
         {"SELECT 1259::relation FROM homes", "SELECT '1'::ssn FROM homes", "SELECT 1.5::amount",
          "SELECT 3748::regconfig", "SELECT to_tsvector(3748::regconfig::text)",
          "SELECT to_tsvector('simple', 3748::regconfig::text)", "SELECT enum_range(NULL::secret) FROM homes",
          "SELECT enum_range(NULL::unlisted)", "SELECT 'sad'::agent.mood", "SELECT NULL::shop.customers"});
  expect(server, "INVALID_QUERY", {"SELECT (('a', 2000)::address).pg_typeof FROM homes"});
}

TEST_CASE("an overload that exists but is not allowed says so, and a mere mismatch still advises a cast") {
  test::Database db(std::string(extensions) + "CREATE FUNCTION round(float8, int) RETURNS numeric RETURN 0");
  test::Server server(db.url(), test::catalog_of({"agent.users"}));
  for (const char* sql :
       {"SELECT 'é', nick % 'anna' FROM users", "SELECT round(1.5::float8, 1), round(2.5::float8, 1)"}) {
    const test::Json refusal = server.select(sql);
    CAPTURE(refusal);
    CHECK(refusal["error"] == "FUNCTION_NOT_ALLOWED");
    CHECK(test::mentions(refusal["message"], "exists"));
    CHECK_FALSE(test::mentions(refusal["hint"], "cast"));
  }
  for (const char* sql : {"SELECT nick = 1 FROM users", "SELECT round(now(), 1)"}) {
    CHECK(test::mentions(server.select(sql)["hint"], "cast"));
  }

  // Looking for this one would run its domain's check on the literal.
  db.run("CREATE DOMAIN d AS int CHECK (1 / VALUE > 0); CREATE FUNCTION abs(d[], int) RETURNS int RETURN 0");
  test::Server later(db.url(), test::catalog_of({"agent.users"}));
  expect(later, "INVALID_QUERY", {"SELECT abs('{1}', 1)"});
}

TEST_CASE("a function behind a view gets the role's search path, or else the statement is refused") {
  test::Database db(std::string(extensions) + R"(
    CREATE FUNCTION is_ana(citext) RETURNS boolean LANGUAGE sql AS $$SELECT $1 = 'ana@example.org'$$;
    CREATE VIEW agent.ana AS SELECT nick FROM agent.users WHERE is_ana(email);
    CREATE FUNCTION leak(agent.ana) RETURNS text RETURN 'leak';
    CREATE FUNCTION format_type(oid, text) RETURNS text RETURN 'overload';
    GRANT SELECT ON agent.ana TO agent_ro;)" +
                    overloads);
  base::MovableTime time;
  test::Server server(db.url(), test::catalog_of({"agent.ana"}));
  CHECK(server.value("SELECT count(*) FROM ana") == 1);
  CHECK(server.warnings("SELECT count(*) FROM ana").empty());
  CHECK(server.value("SELECT lower(nick) FROM ana") == "ana");
  CHECK(server.select("SELECT point(1, 2) FROM ana")["columns"][0]["type"] == "point");
  expect(server, "INVALID_QUERY", {"SELECT ana.leak FROM ana"});
  expect(server, "FUNCTION_NOT_ALLOWED", {"SELECT leak(ana) FROM ana", "SELECT is_ana('a') FROM ana"});

  // On the role's path, = would be the user's overload.
  const std::string compares = "SELECT 'a'::varchar = 'b'::varchar, count(*) FROM ana";
  expect(server, "UNSAFE_SETUP", {compares, "SELECT (x).is_ana FROM ana, (SELECT 1 AS is_ana) x"});

  db.run("ALTER FUNCTION is_ana SET search_path = public");
  time.advance(std::chrono::seconds(5));
  CHECK(server.select(compares)["rows"][0]["count"] == 1);
  CHECK(server.warnings(compares).empty());
}

TEST_CASE("an allowed function that cannot get the role's search path gives a warning") {
  const test::Database db(std::string(extensions) + "CREATE FUNCTION one() RETURNS int LANGUAGE sql AS 'SELECT 1';" +
                          overloads);
  test::Server server(db.url(), test::catalog_of({"agent.users"}) + "\nallow: {functions: [public.one]}");
  CHECK(server.warnings("SELECT one()").empty());
  CHECK(server.warnings("SELECT one(), 'a'::varchar = 'b'::varchar") == "SEARCH_PATH");
}

}  // namespace search_path_test
