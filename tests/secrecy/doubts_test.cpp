// The set-ups for which the server refuses an entry, beside the like ones that it serves.

#include <fmt/format.h>

#include "tests/support/catch.h"
#include "tests/support/program.h"
#include "tests/support/server.h"

namespace test::doubts_test {
namespace {

struct Case {
  std::string script;
  std::string entries;   // The first is `v`.
  std::string expected;  // How many rows it gives, or the code of the finding for which it is refused.
};

constexpr const char* own = "tenant_id = current_setting('app.tenant_id')::int";

std::string outcome_of(Server& server) {
  const Json value = server.value("SELECT count(*) FROM v");
  if (!value.is_object()) return value.dump();
  const std::string hint = value.value("hint", "");
  const std::size_t code = hint.find("list ") + 5;
  return mentions(hint, "check.accept") ? hint.substr(code, hint.find(' ', code) - code) : value.dump();
}

// One database serves them all, since making one takes longer than a case.
void check_cases(const std::string& tables, const std::string& settings, const std::vector<Case>& cases) {
  Database db;
  for (const auto& [script, entries, expected] : cases) {
    CAPTURE(script, entries);
    const auto filled = [](const std::string& text) { return fmt::format(fmt::runtime(text), fmt::arg("own", own)); };
    db.run("DROP SCHEMA public CASCADE; CREATE SCHEMA public;" + filled(tables + ';' + script) +
           "; GRANT USAGE ON SCHEMA public TO agent_ro; GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro");
    const std::string catalog =
        fmt::format("version: 1\n{}\nviews: [{}]\n", settings, entries.empty() ? "{name: v}" : entries);
    Server server(db.url(), catalog);
    CHECK(outcome_of(server) == expected);
    if (expected.find_first_of("0123456789") == 0) continue;
    Server weighed(
        db.url(),
        catalog + fmt::format("check: {{accept: [{{code: {}, subject: public.v, reason: Meant.}}]}}", expected));
    CHECK(weighed.outcome("SELECT count(*) FROM v") == "ok");
  }
}

const std::string with_own_rows = fmt::format("where: \"{}\"", own);

TEST_CASE("A relation that nothing ties to the tenant is refused") {
  const std::string tables = R"(
    CREATE TABLE tenants (id int PRIMARY KEY); INSERT INTO tenants VALUES (1), (2);
    CREATE TABLE bare (id int PRIMARY KEY, tenant_id int REFERENCES tenants); INSERT INTO bare VALUES (1, 1), (2, 2);
    CREATE TABLE guarded (id int PRIMARY KEY, org int); INSERT INTO guarded TABLE bare;
    ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON guarded USING (org = current_setting('app.tenant_id')::int);
    CREATE FUNCTION setting() RETURNS text STABLE RETURN current_setting('app.tenant_id');
    CREATE FUNCTION me() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN public.setting()::int; END')";
  const std::string copy = "CREATE TABLE v AS TABLE bare;";
  const std::string secured = copy + "ALTER TABLE v ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON v USING ";
  const std::string view = "CREATE VIEW v WITH (security_invoker) AS ";
  const std::string mine = "{name: v, " + with_own_rows + '}';
  const auto by_sql = [](const std::string& sql) { return "{name: v, sql: '" + sql + "', " + with_own_rows + '}'; };
  const std::string or_shared = fmt::format("{{name: v, where: \"{} OR tenant_id IS NULL\"}}", own);
  const std::string users = R"(
    CREATE TABLE users (id int PRIMARY KEY); CREATE TABLE notes (tenant_id int, author int, body text);
    ALTER TABLE users ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON users USING (id IN (SELECT id FROM guarded));)" +
                            view;
  check_cases(
      tables, "tenant: {}",
      {{copy, "", "TENANT_LEAK"},
       {copy, "{name: v, bypasses_rls: true}", "2"},
       {copy, mine, "1"},
       {copy, "{name: v, mask: {id: (SELECT max(id) FROM bare)}, " + with_own_rows + '}', "TENANT_LEAK"},
       {copy, "{name: v, mask: {id: (SELECT max(id) FROM bare b WHERE b.id = v.id)}, " + with_own_rows + '}', "1"},
       {copy, "{name: v, where: id > 0}", "TENANT_LEAK"},
       {copy, "{name: v, where: id IN (SELECT id FROM guarded)}", "1"},
       {copy, "{name: v, where: id IN (SELECT id FROM bare)}", "TENANT_LEAK"},
       {"", "{name: v, sql: TABLE bare}", "TENANT_LEAK"},
       {copy + "CREATE POLICY p ON v USING ({own})", "", "TENANT_LEAK"},
       {secured + "({own})", "", "1"},
       {secured + "(tenant_id = me())", "", "1"},
       {secured + "(id IN (SELECT id FROM guarded))", "", "1"},
       {secured + "(id > 0)", "", "TENANT_LEAK"},
       {"CREATE VIEW w AS TABLE guarded;" + secured + "(id IN (SELECT id FROM w))", "", "TENANT_LEAK"},
       {"CREATE VIEW w AS TABLE guarded; CREATE TABLE v AS SELECT id FROM bare; ALTER TABLE v ENABLE ROW LEVEL "
        "SECURITY; CREATE POLICY p ON v USING (id IN (SELECT id FROM w))",
        "", "TENANT_LEAK"},
       {"CREATE VIEW w AS TABLE guarded; CREATE FUNCTION f() RETURNS int RETURN (SELECT max(id) FROM w);" + view +
            "SELECT f()",
        "", "TENANT_LEAK"},
       {"CREATE FUNCTION f() RETURNS int RETURN (SELECT max(id) FROM guarded);" + view + "SELECT f()", "", "1"},
       {"CREATE FUNCTION f(n int) RETURNS bool RETURN n IN (SELECT id FROM bare);" + view + "SELECT f(2)", "",
        "TENANT_LEAK"},
       {"CREATE FUNCTION f(n int) RETURNS bool RETURN n IN (SELECT id FROM guarded);" + view + "SELECT WHERE f(2)", "",
        "0"},
       {secured + "({own}); CREATE POLICY q ON v USING (true)", "", "TENANT_LEAK"},
       {secured + "({own}); CREATE POLICY q ON v TO postgres USING (true)", "", "1"},
       {secured + "(true); CREATE POLICY q ON v AS RESTRICTIVE USING ({own})", "", "1"},
       {secured + "({own}); CREATE POLICY q ON v USING (id > 0)", "", "TENANT_LEAK"},
       {secured + "(tenant_id IS NULL OR {own} OR current_setting('app.staff', true) = 'on')", "", "1"},
       {secured + "(current_setting('app.tenant_id') IS NOT NULL)", "", "TENANT_LEAK"},
       {secured + "(EXISTS (SELECT FROM guarded g WHERE g.id = v.id))", "", "1"},
       {secured + "(EXISTS (SELECT FROM guarded g WHERE g.id = id))", "", "TENANT_LEAK"},
       {secured + "({own} OR EXISTS (SELECT FROM guarded g WHERE g.id = id))", "", "TENANT_LEAK"},
       {"CREATE FUNCTION f() RETURNS bool RETURN setting() IS NOT NULL;" + secured + "({own} OR (SELECT f()))", "",
        "TENANT_LEAK"},
       {secured + "({own} OR coalesce(current_setting('app.user', true), '') = '')", "", "TENANT_LEAK"},
       {secured + "({own} OR coalesce(current_setting('app.rls', true), 'off') = 'off')", "", "TENANT_LEAK"},
       {secured + "(nullif(current_setting('app.tenant_id', true), '') IS NULL OR ({own}) IS TRUE)", "", "1"},
       {secured + "(tenant_id = coalesce(current_setting('app.tenant_id')::int, tenant_id))", "", "1"},
       {secured + "(CASE WHEN current_setting('app.staff', true)::bool THEN true ELSE coalesce({own}, false) END)", "",
        "1"},
       {secured + "({own} OR coalesce(current_setting('app.user', true), '0')::int = 0)", "", "TENANT_LEAK"},
       {secured + "({own} OR current_setting('app.role', true) IN ('staff', 'admin'))", "", "1"},
       {secured + "({own} OR current_setting('transaction_read_only') = 'on')", "", "TENANT_LEAK"},
       {secured + "({own} OR EXISTS (SELECT FROM tenants WHERE id = me()))", "", "TENANT_LEAK"},
       {secured + "({own} OR (SELECT setting()) = 'staff')", "", "1"},
       {"CREATE FUNCTION f() RETURNS text RETURN coalesce(current_setting('app.role', true), 'staff');" + secured +
            "({own} OR f() = 'staff')",
        "", "TENANT_LEAK"},
       {secured + "({own} OR coalesce(current_setting('app.all', true), 'true')::bool)", "", "TENANT_LEAK"},
       {secured + "({own} OR coalesce(current_setting('app.all', true), 'false')::bool)", "", "1"},
       {secured + "(CASE WHEN id > 0 THEN true ELSE {own} END)", "", "TENANT_LEAK"},
       {secured + "(me() IN (SELECT tenant_id FROM bare b WHERE b.id = v.id))", "", "1"},
       {secured + "(me() = (SELECT tenant_id FROM bare b WHERE b.id = v.id))", "", "1"},
       {view + "SELECT id FROM bare WHERE id = ANY (ARRAY(SELECT id FROM guarded))", "", "1"},
       {view + "SELECT *, sum(id) OVER () FROM bare", mine, "TENANT_LEAK"},
       {view + "SELECT *, sum(id) OVER (PARTITION BY tenant_id) FROM bare", mine, "1"},
       {view + "SELECT DISTINCT ON (id % 2) * FROM bare", mine, "TENANT_LEAK"},
       {view + "SELECT DISTINCT ON (tenant_id) * FROM bare", mine, "1"},
       {view + "SELECT tenant_id, count(*) FROM bare GROUP BY ROLLUP (tenant_id)", mine, "TENANT_LEAK"},
       {view + "SELECT tenant_id, count(*) FROM bare GROUP BY tenant_id, ROLLUP (id)", mine, "2"},
       {view + "SELECT tenant_id, count(*) FROM bare GROUP BY ROLLUP (tenant_id) HAVING {own} OR tenant_id IS NULL", "",
        "TENANT_LEAK"},
       {"CREATE TABLE o (tenant_id int, id int, UNIQUE (tenant_id, id)); CREATE TABLE l AS SELECT id AS o, tenant_id "
        "FROM bare;" +
            view + "SELECT o.tenant_id FROM o JOIN l ON l.o = o.id",
        mine, "TENANT_LEAK"},
       {"CREATE TABLE o (tenant_id int, id int, at date, UNIQUE (id, at)); CREATE TABLE l AS SELECT id AS o, tenant_id "
        "FROM bare;" +
            view + "SELECT o.tenant_id FROM o JOIN l ON l.o = o.id",
        mine, "0"},
       {users + "SELECT n.body FROM users u JOIN notes n ON n.author = u.id", "", "TENANT_LEAK"},
       {users + "SELECT u.id FROM users u JOIN notes n ON n.author = u.id WHERE {own}", "", "0"},
       {users + "SELECT b.tenant_id, n.body FROM bare b JOIN notes n ON n.author = b.id", or_shared, "TENANT_LEAK"},
       {users + "SELECT b.tenant_id FROM bare b JOIN notes n USING (tenant_id)", or_shared, "0"},
       {users + "SELECT n.body FROM bare b JOIN notes n ON n.author = b.id WHERE b.tenant_id IN (0, me())", "",
        "TENANT_LEAK"},
       {users + "SELECT n.body FROM bare b JOIN notes n ON n.author = b.id WHERE coalesce(b.tenant_id, 1) = me()", "",
        "TENANT_LEAK"},
       {users + "SELECT b.tenant_id FROM bare b JOIN notes n ON n.author = b.id",
        "{name: v, where: \"tenant_id IN (0, current_setting('app.tenant_id')::int)\"}", "TENANT_LEAK"},
       {users + "SELECT n.body FROM users u JOIN notes n ON n.author = u.id; ALTER VIEW v RENAME TO w",
        "{name: v, sql: TABLE w}", "TENANT_LEAK"},
       {"CREATE TABLE n (tenant_id int, who int); CREATE TABLE l (who int); CREATE POLICY p ON l USING (who IN (SELECT "
        "who FROM n WHERE {own}));" +
            view + "SELECT a.tenant_id FROM n a JOIN n b USING (who)",
        mine, "TENANT_LEAK"},
       {view + "SELECT b.tenant_id FROM (VALUES (1)) p(id) LEFT JOIN bare b USING (id)",
        "{name: v, where: \"coalesce(tenant_id, 1) = current_setting('app.tenant_id')::int\"}", "TENANT_LEAK"},
       {"",
        fmt::format("{{name: v, sql: \"SELECT 1 AS n FROM (VALUES (1)) p(id) LEFT JOIN bare USING (id) WHERE {} OR "
                    "tenant_id IS NULL\"}}",
                    own),
        "TENANT_LEAK"},
       {"",
        fmt::format("{{name: v, sql: \"SELECT b.id FROM bare b LEFT JOIN LATERAL (SELECT b.tenant_id) x ON x.{}\"}}",
                    own),
        "TENANT_LEAK"},
       {"CREATE TABLE l AS SELECT id AS b, tenant_id AS org FROM bare",
        fmt::format("{{name: v, sql: \"SELECT l.b FROM l LEFT JOIN bare ON id = l.b WHERE {}\"}}", own), "1"},
       {copy,
        fmt::format("{{name: v, where: \"EXISTS (SELECT FROM bare a, bare b WHERE a.id = b.id AND b.{})\"}}", own),
        "TENANT_LEAK"},
       {"", by_sql("TABLE bare"), "1"},
       {"", by_sql("WITH c AS (TABLE bare) SELECT tenant_id, count(*) FROM c GROUP BY 1"), "1"},
       {"", by_sql("SELECT tenant_id, (SELECT sum(id) FROM bare i WHERE i.id = o.id) FROM bare o"), "1"},
       {"", by_sql("SELECT tenant_id, (SELECT sum(id) FROM bare) FROM bare"), "TENANT_LEAK"},
       {"", by_sql("SELECT tenant_id, sum(id) OVER () FROM bare"), "TENANT_LEAK"},
       {"", by_sql("WITH c AS (TABLE bare) SELECT a.tenant_id, b.id FROM c a, c b"), "TENANT_LEAK"},
       {"", by_sql("SELECT b.tenant_id, a.id FROM bare a, bare b"), "TENANT_LEAK"},
       {view + "SELECT * FROM (TABLE bare LIMIT 1) first WHERE {own}", "", "TENANT_LEAK"},
       {"", "{name: v, sql: SELECT id FROM bare LEFT JOIN guarded USING (id)}", "TENANT_LEAK"},
       {"", "{name: v, sql: SELECT id FROM bare RIGHT JOIN guarded USING (id)}", "1"},
       {"CREATE TABLE v AS SELECT id FROM bare; CREATE POLICY p ON v USING (id = me())", "", "TENANT_LEAK"},
       {copy, "{name: v, where: \"id > 0 OR " + std::string(own) + "\"}", "TENANT_LEAK"},
       {"", "{name: v, sql: TABLE guarded UNION TABLE bare}", "TENANT_LEAK"},
       {"", "{name: v, sql: SELECT id FROM guarded JOIN bare USING (id)}", "1"},
       {view + "SELECT id FROM bare b WHERE NOT EXISTS (SELECT FROM guarded WHERE id = b.id)", "", "TENANT_LEAK"},
       {view + "SELECT id FROM bare b WHERE EXISTS (SELECT FROM guarded WHERE id = b.id)", "", "1"},
       {view + "SELECT a.id FROM bare a, bare b WHERE b.{own}", "", "TENANT_LEAK"},
       {view + "WITH me AS (SELECT me() AS n) SELECT id FROM bare JOIN me ON n = tenant_id", "", "1"},
       {"ALTER TABLE bare ADD kind int; ALTER TABLE guarded ADD kind int;" + view +
            "SELECT bare.id FROM bare JOIN guarded USING (kind)",
        "", "TENANT_LEAK"},
       {"CREATE FUNCTION f() RETURNS SETOF int LANGUAGE sql AS 'SELECT id FROM public.bare';" + view +
            "SELECT * FROM f()",
        "", "TENANT_LEAK"},
       {"CREATE FUNCTION f() RETURNS int SECURITY DEFINER RETURN (SELECT max(id) FROM guarded);" + view + "SELECT f()",
        "", "TENANT_LEAK"},
       {"CREATE TABLE v AS SELECT id, tenant_id AS org FROM bare", "", "TENANT_LEAK"},
       {"CREATE TABLE v AS SELECT id FROM bare", "", "2"},
       {"CREATE TABLE v (id int); CREATE TABLE k (tenant_id int) INHERITS (v)", "", "TENANT_LEAK"},
       {"ALTER TABLE tenants RENAME TO v", "", "NO_TENANT_FILTER"},
       {"CREATE TABLE t (id int PRIMARY KEY REFERENCES guarded); CREATE TABLE v (id int REFERENCES t)", "",
        "NO_TENANT_FILTER"},
       {"CREATE TABLE v AS SELECT id FROM bare",
        "{name: v, joins: [{columns: [id], references: guarded}]}, {name: guarded, key: [id]}", "NO_TENANT_FILTER"},
       {"CREATE TABLE t AS SELECT id FROM bare;" + view + "TABLE t",
        "{name: v}, {name: t, joins: [{columns: [id], references: guarded}]}, {name: guarded, key: [id]}",
        "NO_TENANT_FILTER"},
       {"CREATE OPERATOR ~= (FUNCTION = int4ne, LEFTARG = int, RIGHTARG = int);" + view +
            "SELECT id FROM bare WHERE tenant_id ~= me()",
        "", "TENANT_LEAK"},
       {"CREATE EXTENSION citext;" + view + "SELECT id FROM bare WHERE tenant_id::text::citext = me()::text::citext",
        "", "1"},
       {"ALTER TABLE guarded ADD ref int; CREATE TABLE c (n int UNIQUE, tenant_id int); CREATE TABLE k () INHERITS "
        "(c);" +
            view + "SELECT n FROM guarded g JOIN c ON n = g.ref",
        "", "TENANT_LEAK"},
       {view + "SELECT id FROM bare", "", "TENANT_LEAK"},
       {view + "SELECT id FROM bare WHERE {own}", "", "1"},
       {view + "SELECT id FROM bare WHERE tenant_id = me()", "", "1"},
       {view + "SELECT id FROM bare JOIN guarded USING (id)", "", "1"},
       {view + "SELECT id FROM guarded LEFT JOIN bare USING (id)", "", "1"},
       {view + "SELECT id FROM bare LEFT JOIN guarded USING (id)", "", "TENANT_LEAK"},
       {view + "SELECT bare.id FROM bare, guarded", "", "TENANT_LEAK"},
       {view + "SELECT id FROM guarded UNION SELECT id FROM bare", "", "TENANT_LEAK"},
       {view + "WITH c AS (TABLE bare) SELECT id FROM c WHERE {own}", "", "1"},
       {view + "SELECT (SELECT max(id) FROM bare) FROM guarded", "", "TENANT_LEAK"},
       {view + "SELECT (SELECT max(id) FROM bare WHERE id = g.id) FROM guarded g", "", "1"},
       {"SET app.tenant_id = 2; CREATE MATERIALIZED VIEW v AS SELECT id FROM bare WHERE {own}", "", "TENANT_LEAK"}});
}

TEST_CASE("A definition gets the same verdict as a view and as an entry's sql") {
  const std::string tables = R"(
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int, seller int, sellers int[]);
    CREATE TABLE items (id int PRIMARY KEY, order_id int REFERENCES orders, product int);
    CREATE TABLE notes (id int PRIMARY KEY, tenant_id int, product int);
    INSERT INTO orders VALUES (1, 1, 2, '{{1, 2}}'), (2, 2, 1, '{{1, 2}}');
    INSERT INTO items VALUES (1, 1, 7), (2, 2, 7); INSERT INTO notes VALUES (1, 1, 7), (2, 2, 7))";
  const std::string leak = "TENANT_LEAK";
  const std::string untied = "NO_TENANT_FILTER";
  std::vector<Case> cases;
  for (
      const auto& [text, expected] : std::vector<std::pair<std::string, std::string>>{
          {"SELECT product FROM items i LEFT JOIN orders o ON o.id = order_id WHERE {own}", "1"},
          {"SELECT product FROM items i LEFT JOIN orders o ON o.id = order_id AND {own}", untied},
          {"SELECT j.id FROM items j LEFT JOIN items i USING (id) LEFT JOIN orders o ON o.id = i.order_id WHERE {own}",
           "1"},
          {"SELECT id FROM items WHERE order_id = ANY (ARRAY(SELECT id FROM orders WHERE {own}))", "1"},
          {"SELECT id FROM items WHERE order_id = ANY (ARRAY(SELECT id FROM orders WHERE {own} OR id > 0))", untied},
          {"SELECT id FROM items WHERE order_id = (SELECT max(id) FROM orders WHERE {own})", "1"},
          {"SELECT id FROM items WHERE order_id = (SELECT max(id) FROM orders WHERE NOT {own})", untied},
          {"SELECT b.id FROM notes a, notes b, LATERAL (SELECT a.tenant_id UNION ALL SELECT b.tenant_id) q WHERE "
           "q.{own}",
           leak},
          {"SELECT tenant_id FROM notes GROUP BY 1 HAVING {own}", "1"},
          {"SELECT count(*) FROM notes HAVING min(tenant_id) = {me}", leak},
          {"WITH me AS (SELECT {me} AS n) SELECT id FROM notes JOIN me ON n = tenant_id", "1"},
          {"SELECT id FROM (TABLE notes UNION ALL TABLE notes) n WHERE {own}", "2"},
          {"WITH o AS (SELECT id FROM orders WHERE {own}) SELECT id FROM items WHERE order_id IN (TABLE o)", "1"},
          {"SELECT product FROM items JOIN (SELECT id FROM orders WHERE {own} UNION SELECT 2) o ON o.id = order_id",
           untied},
          {"SELECT id FROM items WHERE order_id IN (SELECT id FROM orders WHERE {own} OR seller > 0)", untied},
          {"SELECT id FROM items WHERE EXISTS (SELECT FROM orders o WHERE o.id = order_id AND {own})", "1"},
          {"SELECT id FROM items WHERE EXISTS (SELECT FROM orders o WHERE o.id = order_id AND NOT {own})", untied},
          {"SELECT id FROM items WHERE EXISTS (SELECT FROM orders o WHERE o.id = order_id AND {own} GROUP BY ())",
           untied},
          {"SELECT s.id FROM notes r JOIN notes s USING (product) WHERE EXISTS (SELECT FROM orders o WHERE o.{own} AND "
           "o.tenant_id = r.tenant_id AND s.tenant_id <> r.tenant_id)",
           leak},
          {"SELECT id FROM items i WHERE order_id IN (SELECT id FROM orders WHERE {own}) AND EXISTS (SELECT FROM notes "
           "n WHERE n.product = i.product)",
           leak},
          {"SELECT id FROM notes WHERE {own} AND (SELECT count(*) FROM orders) > 1", leak},
          {"SELECT id FROM notes WHERE {own} AND product IN (SELECT product FROM items)", untied},
          {"SELECT id FROM orders WHERE {own} AND id IN (SELECT order_id FROM items)", "1"},
          {"SELECT id FROM orders WHERE {own} AND (seller = 0 OR id IN (SELECT order_id FROM items))", "1"},
          {"SELECT id FROM orders WHERE {own} AND id IN (SELECT order_id FROM items LIMIT 1)", untied},
          {"SELECT id FROM orders WHERE {own} AND id NOT IN (SELECT order_id FROM items)", untied},
          {"SELECT id FROM orders o WHERE {own} AND NOT EXISTS (SELECT FROM items WHERE order_id = o.id)", "0"},
          {"SELECT id FROM orders WHERE {own} AND {me} IN (SELECT tenant_id FROM notes)", "1"},
          {"SELECT a.id FROM notes a, notes b WHERE coalesce(a.tenant_id, b.tenant_id) = {me}", leak},
          {"SELECT n.id FROM orders o JOIN notes n USING (tenant_id) WHERE o.{own} OR seller = {me}", leak},
          {"SELECT n.id FROM orders o JOIN notes n ON n.tenant_id = ANY (sellers) WHERE {me} = ANY (sellers)", leak}}) {
    const std::string sql =
        fmt::format(fmt::runtime(text), fmt::arg("own", own), fmt::arg("me", "current_setting('app.tenant_id')::int"));
    cases.push_back({"CREATE VIEW v AS " + sql, "", expected});
    cases.push_back({"", "{name: v, sql: \"" + sql + "\"}", expected});
  }
  check_cases(tables, "tenant: {}", cases);
}

TEST_CASE("Foreign keys lead to a tenant's rows from any relative, and to any") {
  const std::string own_org = "{name: v}, {name: orgs, where: \"id = current_setting('app.tenant_id')::int\"}";
  const std::string untied = "NO_TENANT_FILTER";
  check_cases(
      "CREATE TABLE orgs (id int PRIMARY KEY); CREATE TABLE orders (id int PRIMARY KEY, tenant_id int)", "tenant: {}",
      {{"CREATE TABLE v (org int REFERENCES orgs)", "", "0"},
       {"CREATE TABLE v (org int REFERENCES orgs)", own_org, untied},
       {"CREATE TABLE v (org int REFERENCES orgs); CREATE VIEW me AS SELECT * FROM orgs WHERE id = "
        "current_setting('app.tenant_id')::int",
        "", untied},
       {"CREATE TABLE v (o int) PARTITION BY LIST (o); CREATE TABLE p PARTITION OF v (o REFERENCES orders) DEFAULT", "",
        untied},
       {"CREATE TABLE p (o int REFERENCES orders); CREATE TABLE v () INHERITS (p)", "", untied},
       {"CREATE TABLE t (id int PRIMARY KEY, tenant_id int) PARTITION BY LIST (id); CREATE TABLE p PARTITION OF t "
        "DEFAULT; CREATE TABLE v (o int REFERENCES p)",
        "", untied}});
}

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

TEST_CASE("--auto does not serve the tenants' rows of a table that no policy guards") {
  const std::string guarded =
      "CREATE TABLE t (shop int); ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING ";
  const std::string helper = "CREATE FUNCTION me(key text) RETURNS int STABLE RETURN current_setting";
  const auto [script, excluded] = GENERATE_COPY(table<std::string, std::string>(
      {{R"(ALTER TABLE v RENAME shop TO "OrganisationId")", "none"},
       {helper + "('app.shop')::int;" + guarded + "(shop = me('') OR current_setting('app.staff', true) = 'on')",
        "none"},
       {helper + "('app.' || key)::int;" + guarded + "(shop = me('shop'))", "none"},
       {guarded + "(shop = current_setting('app.current')::int)", "t"}}));
  const Database db("DROP SCHEMA agent, shop CASCADE; CREATE TABLE v AS SELECT 2 AS shop;" + script +
                    "; GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro");
  const Finished query = run({"query", "--json", "TABLE v", "--auto", "--exclude", excluded},
                             {{{"DATABASE_URL", db.url()}, {"TENANT_ID", "1"}}});
  CAPTURE(script, query.output);
  CHECK(mentions(query.output, "UNSAFE_SETUP"));
}

TEST_CASE("A policy's switch must be off for the role") {
  const auto [arm, value, outcome] =
      GENERATE(table<std::string, std::string, std::string>({{" = 'on'", "on", "UNSAFE_SETUP"},
                                                             {" = 'on'", "off", "ok"},
                                                             {"::bool", "yes", "UNSAFE_SETUP"},
                                                             {"::bool", "off", "ok"}}));
  const Database db(fmt::format(R"(CREATE TABLE t (tenant_id int); ALTER TABLE t ENABLE ROW LEVEL SECURITY;
    CREATE POLICY p ON t USING ({} OR current_setting('app.staff', true){}); GRANT SELECT ON t TO agent_ro;
    DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET app.staff = {}', current_database()); END$$)",
                                own, arm, value));
  CAPTURE(arm, value);
  CHECK(Server(db.url(), "version: 1\ntenant: {}\nviews: [{name: t}]").outcome("TABLE t") == outcome);
}

TEST_CASE("So must one that a function reads") {
  const std::string value = GENERATE("staff", "clerk");
  const Database db(fmt::format(R"(CREATE TABLE t (tenant_id int); ALTER TABLE t ENABLE ROW LEVEL SECURITY;
    CREATE FUNCTION part() RETURNS text LANGUAGE sql AS $$SELECT coalesce(current_setting('app.role', true), current_setting('app.tenant_id'))$$;
    CREATE POLICY p ON t USING ({} OR part() = 'staff'); GRANT SELECT ON t TO agent_ro;
    DO $$BEGIN EXECUTE format('ALTER DATABASE %I SET app.role = {}', current_database()); END$$)",
                                own, value));
  CHECK(Server(db.url(), "version: 1\ntenant: {}\nviews: [{name: t}]").outcome("TABLE t") ==
        (value == "staff" ? "UNSAFE_SETUP" : "ok"));
}

TEST_CASE("An entry whose rule reads a setting cannot do without its barrier") {
  CHECK(
      mentions(catalog_problem("version: 1\ntenant: {}\nviews:\n  - {name: t, barrier: false, " + with_own_rows + '}'),
               "catalog.yaml:4"));
}

TEST_CASE("A view needs a barrier only if it leaves out rows that the caller cannot read anyway") {
  const Database db(R"(
    CREATE TABLE t (id int, secret int, tags text[]); CREATE TABLE u (id int);
    CREATE VIEW whole AS SELECT id, secret + 1 AS n FROM t UNION ALL SELECT id, count(*)::int FROM u GROUP BY 1;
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

TEST_CASE("A rule that fails on a hidden row does so whatever that row's other values") {
  const std::string rule = GENERATE("jsonb_array_length(items) > 0", "ln(n) >= 0",
                                    "now() AT TIME ZONE zone > '2000-01-01'", "'a' !~ zone", "items - 0 <> '[7]'");
  const Database db(fmt::format(R"(
    CREATE TABLE t (id int, tenant_id int, salary int, items jsonb, n int, zone text);
    INSERT INTO t VALUES (1, 1, 10, '[1]', 1, 'UTC'), (2, 2, 777, '{{}}', 0, '(');
    CREATE TABLE by_where AS TABLE t; CREATE TABLE by_policy AS TABLE t;
    CREATE VIEW by_view AS SELECT id, salary FROM t WHERE {0} AND {1};
    ALTER TABLE by_policy ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON by_policy USING ({0} AND {1});
    GRANT SELECT ON by_where, by_view, by_policy TO agent_ro)",
                                own, rule));
  Server server(db.url(), fmt::format("version: 1\ntenant: {{}}\nviews: [{{name: by_view}}, {{name: by_policy}}, "
                                      "{{name: by_where, where: \"{} AND {}\"}}]",
                                      own, rule));
  for (const std::string view : {"by_where", "by_view", "by_policy"}) {
    CAPTURE(rule, view);
    const std::string sql = "SELECT id FROM " + view + " WHERE salary = ";
    CHECK(server.select(sql + "777") == server.select(sql + "778"));
  }
}

TEST_CASE("So does a rule that fails without a column, once a row gets that far") {
  const std::string rule =
      GENERATE("{} OR current_setting('app.staff') = 'on'", "tenant_id = (SELECT tenant_id FROM m WHERE {})",
               "(salary < 700 OR id = (SELECT current_setting('app.user')::int)) AND {}");
  const Database db(fmt::format(R"(
    CREATE TABLE t (id int, tenant_id int, salary int); INSERT INTO t VALUES (1, 1, 10), (2, 2, 777);
    CREATE TABLE m AS SELECT 1 AS tenant_id FROM t; CREATE VIEW by_view AS SELECT id, salary FROM t WHERE {0};
    ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING ({0}); ALTER VIEW by_view SET (security_invoker);
    GRANT SELECT ON t, m, by_view TO agent_ro)",
                                fmt::format(fmt::runtime(rule), own)));
  Server server(db.url(), "version: 1\ntenant: {}\nviews: [{name: t}, {name: by_view}]");
  const std::string sql =
      GENERATE(as<std::string>(), "SELECT id FROM t", "SELECT id FROM by_view") + " WHERE salary = ";
  CAPTURE(rule, sql);
  CHECK(server.outcome(sql + "777") != "UNSAFE_SETUP");
  CHECK(server.select(sql + "777") == server.select(sql + "778"));
}

TEST_CASE("A view's own expression does not quote what the view leaves out") {
  const std::string value = GENERATE("card::bigint % 100", "1 = ANY (cards::int[])");
  const Database db("CREATE TABLE t AS SELECT 'CANARY' AS card, ARRAY['CANARY'] AS cards; CREATE VIEW v AS SELECT " +
                    value + " AS n FROM t; GRANT SELECT ON v TO agent_ro");
  Server server(db.url(), "version: 1\nviews: [{name: v}]");
  CHECK(server.select("TABLE v")["message"] == "A text is not valid for the type that it is cast to (SQLSTATE 22P02).");
}

}  // namespace
}  // namespace test::doubts_test
