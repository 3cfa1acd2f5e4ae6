#include "tests/secrecy/setups.h"

namespace test::ways_around_rules_test {
namespace {

using namespace setups;

TEST_CASE("A function's text is followed to the tables that it may read") {
  const auto calling = [](const std::string& table, const std::string& body, const std::string& expected) {
    return Case{fmt::format("CREATE TABLE {} (id int, ssn text); CREATE FUNCTION f() RETURNS text LANGUAGE sql SET "
                            "search_path = agent, public "
                            "AS $$ {} $$; CREATE VIEW v AS SELECT f()",
                            table, body),
                fmt::format("{{name: v}}, {{name: '{}', hide: [ssn]}}", table), expected};
  };
  const std::string bypassed = "RULES_BYPASSED";
  Case cycle = calling("t", "SELECT ssn FROM t /* also for g */", bypassed);
  cycle.script +=
      ", 0 AS n; CREATE FUNCTION g() RETURNS text LANGUAGE sql AS 'SELECT public.f()'; CREATE OR REPLACE VIEW v AS "
      "SELECT f(), 0 AS n, g()";
  cycle.entries = "{name: v, hide: [f]}, {name: t, hide: [ssn]}";
  check_cases("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO agent_ro", "",
              {calling("t", "SELECT /* a comment */ (count(*) * 2)::text FROM t", "1"),
               calling("agent.people", "SELECT ssn FROM people", bypassed),
               calling("t", "SELECT q::text FROM (SELECT DISTINCT ON (id) * FROM t) q", bypassed),
               calling("t", "SELECT q::text FROM (SELECT /* all */ * FROM t) q", bypassed),
               calling("t", R"(SELECT to_jsonb("group")::text FROM t "group")", bypassed),
               calling("t", "SELECT to_jsonb(u)::text FROM t /* all */ u", bypassed),
               calling("t", "SELECT to_jsonb(u)::text FROM t* u", bypassed),
               calling("t", R"(SELECT U&"\0069d"::text FROM t)", bypassed),
               calling("t", "SELECT u.to_jsonb::text FROM t u", bypassed),
               calling("t", "SELECT j::text FROM (t JOIN (SELECT 1 AS id) o USING (id)) j", bypassed),
               calling("t", "SELECT max(most_common_vals::text) FROM pg_stats", bypassed),
               calling("größe", "SELECT ssn FROM größe", bypassed), calling("a$b", "SELECT ssn FROM a$b", bypassed),
               calling(R"("two words")", R"(SELECT ssn FROM "two words")", bypassed), cycle});
}

TEST_CASE("A relation that shows what another entry keeps back is refused") {
  const std::string tables = R"(
    CREATE TABLE cards (id int, number text, tenant_id int) PARTITION BY LIST (id);
    CREATE TABLE one PARTITION OF cards FOR VALUES IN (1); CREATE TABLE other PARTITION OF cards DEFAULT;
    INSERT INTO cards VALUES (1, 'a', 1), (2, 'b', 2))";
  const std::string hidden = "{name: v}, {name: cards, hide: [number]}";
  const std::string filtered = ", {name: cards, where: id = 1}";
  const std::string outer_join =
      "CREATE TABLE p (id int); CREATE VIEW v AS SELECT p.id, number FROM p LEFT JOIN cards c ON c.id = p.id";
  const auto calling = [](const std::string& body) {
    return "CREATE FUNCTION f() RETURNS text LANGUAGE sql AS '" + body + "'; CREATE VIEW v AS SELECT f()";
  };
  check_cases(
      tables, "",
      {{"CREATE VIEW v AS SELECT id FROM cards WHERE number <> ''", hidden, "2"},
       {"CREATE VIEW v AS SELECT id, count(id) FILTER (WHERE number > '4') FROM cards GROUP BY 1", hidden,
        "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT id, count(number > '4' OR NULL) FROM cards GROUP BY 1", hidden, "RULES_BYPASSED"},
       // From release 16 the parent must generate it too, though from anything.
       {R"(CREATE TABLE v (a text, b text GENERATED ALWAYS AS ('') STORED);
           CREATE TABLE c (a text, b text GENERATED ALWAYS AS (upper(a)) STORED);
           DO $$BEGIN IF current_setting('server_version_num')::int < 160000 THEN ALTER TABLE v ALTER b DROP EXPRESSION; END IF; END$$;
           ALTER TABLE c INHERIT v)",
        "{name: v, hide: [a]}", "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT nullif(number, '4') IS NULL FROM cards", hidden, "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT n IS NULL FROM (SELECT nullif(number, '4') n FROM cards) s", hidden, "RULES_BYPASSED"},
       {"CREATE VIEW v AS WITH s AS (SELECT nullif(number, '4') n FROM cards) SELECT count(n) FROM s", hidden,
        "RULES_BYPASSED"},
       {"ALTER TABLE cards ADD n text GENERATED ALWAYS AS (nullif(number, '4')) STORED; CREATE VIEW v AS SELECT "
        "count(n) FROM cards",
        "{name: v}, {name: cards, hide: [number, n]}", "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT count(number), count(s.*) AS n FROM (TABLE cards) s", hidden, "1"},
       {"CREATE VIEW v AS SELECT count(DISTINCT number) FROM cards", hidden, "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT count(DISTINCT s) FROM (SELECT number FROM cards) s", hidden, "RULES_BYPASSED"},
       {R"(CREATE FUNCTION f(n int) RETURNS text IMMUTABLE RETURN (SELECT number FROM cards WHERE id = n);
           CREATE TABLE v (id int, copy text GENERATED ALWAYS AS (f(id)) STORED))",
        hidden, "RULES_BYPASSED"},
       {R"(CREATE FUNCTION f(n int) RETURNS text IMMUTABLE RETURN (SELECT number FROM cards WHERE id = n);
           CREATE TABLE v (n int, copy text GENERATED ALWAYS AS (f(n)) STORED))",
        "{name: v}" + filtered, "RULES_BYPASSED"},
       {R"(CREATE FUNCTION f(n int) RETURNS text IMMUTABLE RETURN (SELECT number FROM one WHERE id = n);
           CREATE TABLE v (n int, copy text GENERATED ALWAYS AS (f(n)) STORED))",
        hidden, "RULES_BYPASSED"},
       {R"(CREATE DOMAIN flag AS boolean; CREATE DOMAIN mark AS flag; ALTER TABLE cards ADD is_vip mark;
           CREATE FUNCTION f() RETURNS boolean RETURN (SELECT is_vip FROM cards WHERE id = 1); CREATE VIEW v AS SELECT f())",
        "{name: v}, {name: cards, hide: [is_vip]}", "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT count(DISTINCT id) FROM cards", "{name: v}, {name: cards, hide: [id]}", "1"},
       {"CREATE VIEW v AS SELECT count(number), max(id) FROM cards WHERE number IS NOT NULL", hidden, "1"},
       {"CREATE VIEW v AS SELECT number AS n FROM cards", hidden, "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT number AS n FROM cards", "{name: v, mask: {n: hash}}, {name: cards, hide: [number]}",
        "2"},
       {"CREATE VIEW v AS SELECT length(number) FROM one", hidden, "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT to_jsonb(c) FROM cards c", "{name: v}, {name: cards, show: [id]}", "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT number FROM cards GROUP BY 1", "{name: v}, {name: one, mask: {number: hash}}",
        "RULES_BYPASSED"},
       {"ALTER TABLE one RENAME TO v", hidden, "RULES_BYPASSED"},
       {"ALTER TABLE one RENAME TO v", "{name: v}, {name: other, hide: [number], where: id > 2}", "1"},
       {"CREATE TABLE p (id int); CREATE TABLE v (more text) INHERITS (p)", "{name: v}, {name: p, show: [id]}", "0"},
       {"CREATE TABLE p (id int); CREATE TABLE v (id int); CREATE TABLE k () INHERITS (p, v)",
        "{name: v}, {name: p, mask: {id: hash}}", "RULES_BYPASSED"},
       {"CREATE TABLE v AS SELECT c FROM cards c", hidden, "RULES_BYPASSED"},
       {"CREATE TABLE v (a text, b text GENERATED ALWAYS AS (upper(a)) STORED)", "{name: v, hide: [a]}",
        "RULES_BYPASSED"},
       {"CREATE VIEW v AS TABLE cards; CREATE VIEW w AS TABLE cards", "{name: v}, {name: w, hide: [number]}",
        "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT number, lower(number) FROM cards", "{name: v, hide: [number]}", "RULES_BYPASSED"},
       {"CREATE FUNCTION f() RETURNS text LANGUAGE sql AS 'SELECT max(number) FROM public.cards'; CREATE VIEW v AS "
        "SELECT f()",
        hidden, "RULES_BYPASSED"},
       {"CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'SELECT max(id) FROM public.cards'; CREATE VIEW v AS SELECT "
        "f()",
        hidden, "1"},
       {calling("SELECT max(c::text) FROM public.cards AS c"), hidden, "RULES_BYPASSED"},
       {calling("SELECT max(concat(1, cards)) FROM public.cards"), hidden, "RULES_BYPASSED"},
       {calling("SELECT max(b) FROM public.cards c(a, b)"), hidden, "RULES_BYPASSED"},
       {calling("SELECT max(c.id)::text FROM public.cards c WHERE c.id > 0"), hidden, "1"},
       {"CREATE FUNCTION f(int) RETURNS text RETURN (SELECT max(number) FROM cards);"
        "CREATE OPERATOR ### (rightarg = int, function = f); CREATE VIEW v AS SELECT ### 1",
        hidden, "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT rank() OVER (ORDER BY number) FROM cards", hidden, "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT rank() OVER (ORDER BY id) FROM cards", hidden, "2"},
       {"CREATE VIEW v AS SELECT stavalues1::text FROM pg_statistic", hidden, "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT most_common_vals::text FROM pg_stats", hidden, "RULES_BYPASSED"},
       {"CREATE VIEW w AS TABLE cards; CREATE POLICY p ON cards USING (id IN (SELECT id FROM w));"
        "CREATE VIEW v AS SELECT w.number FROM cards JOIN w USING (id)",
        hidden, "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT id FROM cards WHERE number IS NULL", "{name: v}, {name: cards, where: number IS NULL}",
        "0"},
       {"CREATE VIEW v AS SELECT tenant_id AS id FROM cards", "{name: v, where: id = 1}" + filtered, "RULES_BYPASSED"},
       {"", "{name: v, sql: TABLE cards}, {name: cards, hide: [number], where: id = 1}", "2"},
       {"CREATE VIEW v AS SELECT a.id, b.number FROM cards a, cards b", "{name: v, where: id = 1}" + filtered,
        "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT id, max(number) OVER () FROM cards", "{name: v, where: id = 1}" + filtered,
        "RULES_BYPASSED"},
       {"CREATE VIEW v AS TABLE cards; CREATE VIEW w AS SELECT trim(number) AS n FROM cards",
        "{name: v}, {name: w, hide: [n]}", "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT least(id, 1) AS id FROM cards", "{name: v, where: id = 1}" + filtered,
        "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT id FROM (SELECT DISTINCT number, id FROM cards) c", hidden, "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT id FROM cards WHERE id < (SELECT max(id) FROM cards)",
        "{name: v, where: id = 1}" + filtered, "RULES_BYPASSED"},
       {"CREATE TABLE t (flag bool); CREATE FUNCTION f() RETURNS bool RETURN (SELECT flag FROM t); CREATE VIEW v AS "
        "SELECT f()",
        "{name: v}, {name: t, hide: [flag]}", "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT min(id) FROM cards GROUP BY lower(number)", hidden, "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT id FROM (TABLE cards UNION TABLE cards) c", hidden, "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT count(*) FROM cards GROUP BY id", "{name: v}, {name: cards, show: [number]}", "2"},
       {"CREATE VIEW v AS SELECT DISTINCT number, id FROM cards", "{name: v, hide: [number]}", "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT lower(number) AS n FROM cards GROUP BY number", "{name: v, mask: {n: hash}}",
        "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT id, lower(number) AS n FROM (SELECT DISTINCT * FROM cards) c", "{name: v, hide: [n]}",
        "RULES_BYPASSED"},
       {"", "{name: v, sql: 'SELECT number AS n, max(id) FROM cards GROUP BY number', mask: {n: hash}}",
        "RULES_BYPASSED"},
       {"", "{name: v, sql: 'SELECT number, max(id) FROM cards GROUP BY 1', hide: [number]}", "RULES_BYPASSED"},
       {"", "{name: v, sql: 'SELECT number, max(id) AS id FROM cards GROUP BY number', show: [id]}", "RULES_BYPASSED"},
       {"", "{name: v, sql: 'SELECT number, count(*) OVER (PARTITION BY number) FROM cards', mask: {number: hash}}",
        "RULES_BYPASSED"},
       {outer_join + " WHERE number IS NULL", "{name: v}, {name: cards, where: number IS NULL}", "RULES_BYPASSED"},
       {outer_join + " AND number IS NULL", "{name: v}, {name: cards, where: number IS NULL}", "0"},
       {outer_join, "{name: v, where: number IS NULL}, {name: cards, where: number IS NULL}", "RULES_BYPASSED"},
       {"CREATE VIEW w AS SELECT DISTINCT number, id FROM cards", "{name: v, sql: TABLE w, show: [id]}",
        "RULES_BYPASSED"},
       {"", "{name: v, sql: SELECT DISTINCT * FROM cards, hide: [number]}", "RULES_BYPASSED"},
       {"", "{name: v, sql: 'SELECT id, max(number) AS n FROM cards GROUP BY id', mask: {n: hash}}", "2"},
       {"", "{name: v, sql: TABLE cards, mask: {number: 'ntile(2) OVER (ORDER BY number)'}}", "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT id, rank() OVER (ORDER BY number) FROM cards", "{name: v, hide: [rank]}",
        "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT a.id FROM cards a LEFT JOIN one b ON lower(a.number) = b.number", hidden,
        "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT a.id FROM cards a JOIN one b USING (id)",
        "{name: v}, {name: cards, hide: [number, tenant_id]}", "1"},
       {"CREATE TABLE v AS TABLE cards", "{name: v, hide: [number], where: number IN (SELECT number FROM one)}",
        "RULES_BYPASSED"},
       {"CREATE VIEW v AS TABLE cards UNION TABLE cards", "{name: v, hide: [number]}", "RULES_BYPASSED"},
       {"CREATE VIEW v AS TABLE cards UNION ALL TABLE cards", "{name: v, hide: [number]}", "4"},
       {"CREATE VIEW v AS SELECT a.id, b.number FROM cards a, other b", "{name: v, where: id = 1}" + filtered,
        "RULES_BYPASSED"},
       {R"(CREATE VIEW v AS WITH RECURSIVE r AS (SELECT id, number FROM cards UNION ALL
             SELECT c.id, r.number FROM cards c JOIN r ON r.id = c.id + 1) TABLE r)",
        "{name: v, where: id = 1}" + filtered, "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT id::bool::int AS id FROM cards", "{name: v, where: id = 1}" + filtered,
        "RULES_BYPASSED"},
       {"CREATE TABLE t (a int, b int GENERATED ALWAYS AS (a * 0) STORED); CREATE VIEW v AS SELECT b AS a FROM t",
        "{name: v, where: a = 0}, {name: t, where: a = 0}", "RULES_BYPASSED"},
       {"CREATE VIEW w AS TABLE cards; CREATE VIEW v AS SELECT id FROM w",
        "{name: v, where: id = 1}, {name: w, where: id = 1}", "1"},
       {"CREATE VIEW w AS TABLE cards; CREATE VIEW v AS SELECT a.id, b.number FROM w a, w b",
        "{name: v, where: id = 1}, {name: w, where: id = 1}", "RULES_BYPASSED"},
       {"CREATE VIEW w AS SELECT generate_series(1, 2) AS id; CREATE VIEW v AS TABLE w",
        "{name: v}, {name: w, where: id = 1}", "RULES_BYPASSED"},
       {"CREATE VIEW v AS TABLE cards", "{name: v, where: id = 1, barrier: false}" + filtered, "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT id FROM cards WHERE id > 0", "{name: v}" + filtered, "RULES_BYPASSED"},
       {"CREATE VIEW v AS SELECT id FROM cards", "{name: v, where: id=1 AND true}" + filtered, "1"},
       {"CREATE VIEW v AS SELECT id FROM cards", "{name: v}, {name: cards, where: id = 1, barrier: false}", "2"}});
  const std::string own_cards = "CREATE VIEW v AS SELECT id FROM cards WHERE {own}";
  const auto beside = [](const std::string& where) {
    return "{name: v}, {name: cards, where: \"" + fmt::format(fmt::runtime(where), own) + "\"}";
  };
  const std::string by_owner =
      "CREATE TABLE owners AS SELECT id, tenant_id FROM cards; ALTER TABLE cards DROP tenant_id;";
  const std::string of_owners = beside("id IN (SELECT id FROM owners WHERE {})");
  check_cases(
      tables, "tenant: {}",
      {{own_cards, beside("{}"), "1"},
       {own_cards + " OR tenant_id IS NULL", beside("{}"), "RULES_BYPASSED"},
       {own_cards, beside("({} AND number > 'a') OR tenant_id IS NULL"), "RULES_BYPASSED"},
       {own_cards, beside("id IN (SELECT id FROM one WHERE {} AND number > 'a')"), "RULES_BYPASSED"},
       {"ALTER TABLE cards ADD seller int;" + own_cards, beside("seller = current_setting('app.tenant_id')::int"),
        "RULES_BYPASSED"},
       {by_owner + "CREATE VIEW v AS SELECT number FROM cards JOIN owners USING (id) WHERE {own}", of_owners, "1"},
       {by_owner + "ALTER TABLE owners RENAME TO t; CREATE VIEW owners AS SELECT * FROM t WHERE id > 1;"
                   "CREATE VIEW v AS SELECT number FROM cards JOIN t USING (id) WHERE {own}",
        of_owners, "RULES_BYPASSED"},
       {own_cards, "{name: v, barrier: false}", "BARRIER_NEEDED"}});
}

TEST_CASE("A view that keeps to the caller in another way than an entry does gets round its where") {
  const std::string me = "current_setting('app.user_id')::int";
  const std::string tables = R"(
    CREATE TABLE users (id int PRIMARY KEY, phone text); CREATE TABLE docs (id int PRIMARY KEY, body text);
    CREATE TABLE messages (sender_id int REFERENCES users, recipient_id int REFERENCES users);
    CREATE TABLE purchases (user_id int, doc_id int REFERENCES docs, gift_id int); CREATE TABLE wishes (LIKE purchases))";
  const auto phone_of = [&](const std::string& column, const std::string& expected) {
    return Case{
        "CREATE VIEW v AS SELECT phone FROM messages JOIN users ON id = " + column + " WHERE recipient_id = " + me,
        "{name: v}, {name: users, where: id = " + me + '}', expected};
  };
  const auto docs_by = [&](const std::string& join, const std::string& expected) {
    return Case{"CREATE VIEW v AS SELECT body FROM docs JOIN " + join + " WHERE user_id = " + me,
                "{name: v}, {name: docs, where: id IN (SELECT doc_id FROM purchases WHERE user_id = " + me + ")}",
                expected};
  };
  check_cases(tables, "tenant: {setting: app.user_id}",
              {{"CREATE VIEW v AS SELECT sender_id FROM messages WHERE sender_id IN (SELECT id FROM users WHERE phone "
                "> '1') AND recipient_id = " +
                    me,
                "{name: v}, {name: users, where: id = " + me + '}', "RULES_BYPASSED"},
               {"CREATE VIEW w AS SELECT sender_id AS recipient_id, recipient_id AS other FROM messages; CREATE VIEW v "
                "AS SELECT * FROM w WHERE other = " +
                    me,
                "{name: v}, {name: w, where: recipient_id = " + me + '}', "RULES_BYPASSED"},
               phone_of("sender_id", "RULES_BYPASSED"),
               phone_of("recipient_id", "0"),
               docs_by("wishes ON id = doc_id", "RULES_BYPASSED"),
               docs_by("purchases ON id = gift_id", "RULES_BYPASSED"),
               docs_by("purchases ON id = doc_id", "0")});
  const std::string functions =
      "; CREATE FUNCTION me() RETURNS int STABLE RETURN (SELECT id FROM users WHERE id = " + me +
      "); CREATE FUNCTION friend() RETURNS int STABLE RETURN (SELECT max(sender_id) FROM messages WHERE recipient_id = "
      "me())";
  const std::string mine = "{name: wishes, where: user_id = public.me()}";
  check_cases(
      tables + functions, "tenant: {setting: app.user_id}\nallow: {functions: [public.me]}",
      {{"CREATE VIEW v AS SELECT * FROM wishes WHERE user_id = friend()", "{name: v}, " + mine, "RULES_BYPASSED"},
       {"CREATE VIEW v AS TABLE wishes", "{name: v, where: user_id = public.me()}, " + mine, "0"}});
}

TEST_CASE("Every entry's hide and mask bind what reads the same table, also when they no longer fit") {
  const std::string bypassed = "RULES_BYPASSED";
  const std::string view = "CREATE VIEW v AS SELECT id, email FROM t;";
  check_cases(
      "CREATE TABLE t (id int, email text, name text)", "",
      {{view, "{name: v}, {name: w, sql: TABLE t, hide: [name]}", "0"},
       {view, "{name: v}, {name: t, sql: TABLE public.t, mask: {email: hash}}", bypassed},
       {view, "{name: v}, {name: w, sql: SELECT lower(email) AS e FROM t, hide: [e]}", bypassed},
       {view, "{name: v}, {name: w, sql: TABLE t, hide: [mail]}", bypassed},
       {view, "{name: v}, {name: w, sql: SELECT name || email AS e FROM t, hide: [e]}", bypassed},
       {view + "CREATE VIEW w AS SELECT (s.t).email AS e FROM (SELECT t FROM t) s", "{name: v}, {name: w, hide: [e]}",
        bypassed},
       {view + "CREATE VIEW w AS SELECT e FROM t, LATERAL (VALUES (name, email), ('', '')) pair(n, e)",
        "{name: v}, {name: w, hide: [e]}", bypassed},
       {view + "CREATE FUNCTION f(text) RETURNS text LANGUAGE sql AS 'SELECT email FROM public.t WHERE name = $1';"
               "CREATE VIEW w AS SELECT f('ann') AS e",
        "{name: v}, {name: w, hide: [e]}", bypassed},
       {"CREATE VIEW m AS SELECT id, email IS NULL AS e FROM t; CREATE VIEW v AS TABLE m; CREATE VIEW w AS TABLE m",
        "{name: v}, {name: w, hide: [e]}", bypassed},
       {"CREATE VIEW m AS SELECT id, email IS NULL AS e FROM t; CREATE VIEW v AS SELECT id FROM m; CREATE VIEW w AS "
        "TABLE m",
        "{name: v}, {name: w, hide: [e]}", "0"},
       {"CREATE VIEW v AS SELECT tableoid::regclass FROM t", "{name: v}, {name: t, hide: [email]}", bypassed},
       {"CREATE TABLE v (id int, old t)", "{name: v}, {name: t, where: id > 1}", bypassed},
       {"CREATE TABLE v (id int, old t)", "{name: v, hide: [old]}, {name: t, where: id > 1}", "0"},
       {"CREATE TABLE v (id int, old t)", "{name: v, where: id > 1}, {name: t, where: id > 1}", bypassed},
       {"CREATE TABLE log (id int, old t); CREATE VIEW v AS SELECT id, old FROM t JOIN log USING (id)",
        "{name: v, where: id > 1}, {name: t, where: id > 1}", bypassed},
       {"CREATE TABLE v (id int, old t[]); ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (id > "
        "1)",
        "{name: v}", "SKIPS_ROW_SECURITY"},
       {"CREATE TABLE v (LIKE t); CREATE FUNCTION f(n int) RETURNS text IMMUTABLE RETURN (SELECT name FROM v WHERE id "
        "= n);"
        "ALTER TABLE v ADD boss text GENERATED ALWAYS AS (f(id - 1)) STORED",
        "{name: v, where: id > 1}", bypassed},
       {view, "{name: v}, {name: t, hide: [mail]}", bypassed},
       {view, "{name: v}, {name: renamed, hide: [email]}", bypassed},
       {view, "{name: v}, {name: renamed, hide: [name]}", "0"},
       {view + "CREATE MATERIALIZED VIEW w AS SELECT lower(email) e FROM t", "{name: v}, {name: w, hide: [e]}",
        bypassed},
       {view + "CREATE FUNCTION f() RETURNS SETOF t BEGIN ATOMIC TABLE t; END; CREATE VIEW w AS SELECT * FROM f()",
        "{name: v}, {name: w, hide: [email]}", bypassed},
       {"CREATE TABLE v (old t); CREATE VIEW w AS TABLE t", "{name: v}, {name: w, hide: [email]}", bypassed},
       {"CREATE TYPE r AS RANGE (subtype = t); CREATE TABLE v (m r_multirange)", "{name: v}, {name: t, hide: [email]}",
        bypassed},
       {"CREATE FUNCTION f() RETURNS text LANGUAGE sql AS $$SELECT schema_to_xmlschema('public', true, true, "
        "'')::text$$;"
        "CREATE VIEW v AS SELECT f()",
        "{name: v}, {name: t, hide: [email]}", bypassed},
       {"CREATE FUNCTION f() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM public.t'; CREATE VIEW v AS SELECT "
        "WHERE f() > 0",
        "{name: v}, {name: t, where: id = 1}", bypassed}});
}

TEST_CASE("The columns of a recursive CTE, and of a function with a standard body, are told apart") {
  const auto tree = [](const std::string& step, const std::string& shown) {
    return "CREATE VIEW v AS WITH RECURSIVE r AS (TABLE t UNION ALL SELECT " + step +
           " FROM r JOIN t ON t.boss = r.id) SELECT " + shown + " FROM r";
  };
  const std::string function = "CREATE FUNCTION f() RETURNS SETOF t BEGIN ATOMIC TABLE t; END; CREATE VIEW v AS ";
  const std::string entries = "{name: v}, {name: t, hide: [ssn]}";
  check_cases("CREATE TABLE t (id int, boss int, name text, nickname text, ssn text)", "",
              {{tree("t.*", "id, name"), entries, "0"},
               {tree("t.id, t.boss, r.nickname, r.ssn, t.ssn", "id"), entries, "0"},
               {tree("t.id, t.boss, r.nickname, r.ssn, t.ssn", "name"), entries, "RULES_BYPASSED"},
               {function + "SELECT id, name FROM f()", entries, "0"},
               {function + "SELECT ssn FROM f()", entries, "RULES_BYPASSED"},
               {function + "SELECT x FROM f() x", entries, "RULES_BYPASSED"}});
}

TEST_CASE("A partition may generate a column otherwise than its parent") {
  const std::string script = R"(CREATE TABLE cards (id int, number text);
    CREATE FUNCTION f(n int) RETURNS text IMMUTABLE RETURN (SELECT number FROM cards WHERE id = n);
    CREATE TABLE part (id int, copy text GENERATED ALWAYS AS (f(id)) STORED);
    DO $$BEGIN EXECUTE format('CREATE TABLE v (id int, copy text %s) PARTITION BY LIST (id)', CASE WHEN
      current_setting('server_version_num')::int >= 160000 THEN 'GENERATED ALWAYS AS (id::text) STORED' END); END$$)";
  const std::string entries = "{name: v}, {name: cards, hide: [number]}";
  check_cases(script, "",
              {{"", entries, "0"}, {"ALTER TABLE v ATTACH PARTITION part DEFAULT", entries, "RULES_BYPASSED"}});
}

TEST_CASE("A refused materialized view does not tell its size") {
  const Database db(R"(CREATE TABLE t AS SELECT 1 AS salary; CREATE MATERIALIZED VIEW v AS TABLE t; ANALYZE;
    GRANT SELECT ON t, v TO agent_ro)");
  const auto tells_size = [&](const std::string& rules) {
    Server server(db.url(), "version: 1\nviews: [{name: v}, {name: t, " + rules + "}]");
    return server.call("describe_view", {{"name", "v"}}).contains("estimated_rows");
  };
  CHECK(tells_size(""));
  CHECK_FALSE(tells_size("where: salary > 1"));
}

TEST_CASE("A plan does not tell how many unlisted rows lie behind a group") {
  const Database db(
      "CREATE TABLE t (team text); CREATE VIEW v AS SELECT DISTINCT team FROM t; GRANT SELECT ON t, v TO agent_ro");
  const auto is_withheld = [&](const std::string& more) {
    Server server(db.url(), "version: 1\nviews: [{name: v}" + more + ']');
    return mentions(server.call("run_select", {{"sql", "TABLE v"}, {"explain", true}}).dump(), "WITHHELD");
  };
  CHECK(is_withheld(""));
  CHECK_FALSE(is_withheld(", {name: t}"));
}

TEST_CASE("A view needs a barrier only if it leaves out rows that the caller cannot read anyway") {
  const Database db(R"(
    CREATE TABLE t (id int, secret int, tags text[]); CREATE TABLE u (id int);
    CREATE VIEW whole AS SELECT id, secret + 1 AS n FROM t UNION ALL SELECT id, 0 FROM u;
    CREATE VIEW joined AS SELECT id FROM t JOIN u USING (id);
    CREATE VIEW picked AS SELECT id FROM t WHERE secret > 0;
    CREATE VIEW first AS SELECT id FROM t LIMIT 1;
    CREATE VIEW spread AS SELECT id, unnest(tags) FROM t;
    GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro)");
  const auto views_with_barriers = [&](const std::string& tables) {
    Server server(db.url(),
                  "version: 1\nviews: [{name: whole, show: [id]}, {name: joined}, {name: picked}, {name: first}, "
                  "{name: spread}" +
                      tables + ']');
    std::string names;
    for (const std::string name : {"whole", "joined", "picked", "first", "spread"}) {
      if (mentions(server.call("run_select", {{"sql", "TABLE " + name}, {"explain", true}}).dump(), "WITHHELD"))
        names += ' ' + name;
    }
    return names;
  };
  CHECK(views_with_barriers("") == " joined picked first spread");
  CHECK(views_with_barriers(", {name: t}") == " joined");
  CHECK(views_with_barriers(", {name: t, hide: [secret]}, {name: u}") == " picked");
}

}  // namespace
}  // namespace test::ways_around_rules_test
