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
         {"SELECT 'a'::citext FROM orders", "SELECT 'sad'::mood", "SELECT citext_hash(email) FROM users",
          "SELECT similarity(email, 'a') FROM users", "SELECT email <% 'a' FROM users"});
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

}  // namespace search_path_test
