#include "tests/secrecy/setups.h"

namespace test::tenant_ties_test {
namespace {

using namespace setups;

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
       {secured + "(id = me())", "", "TENANT_LEAK"},
       {secured + "(id = me()); ALTER TABLE v RENAME tenant_id TO company_id", "", "TENANT_LEAK"},
       {"CREATE TABLE teams AS SELECT id, 7 AS company_id FROM bare;" + view + "SELECT id FROM teams WHERE id = me()",
        "", "1"},
       {secured + "(true); ALTER TABLE v ADD seller int; ALTER POLICY p ON v USING (seller = me())", "", "TENANT_LEAK"},
       {secured + "(true); ALTER TABLE v ADD w int[]; ALTER POLICY p ON v USING (w <@ ARRAY[me()])", "", "TENANT_LEAK"},
       {copy + "ALTER TABLE v ADD w int[]", "{name: v, where: \"w <@ ARRAY[current_setting('app.tenant_id')::int]\"}",
        "TENANT_LEAK"},
       {secured + "(tenant_id = me() % 16)", "", "TENANT_LEAK"},
       {copy, "{name: v, where: \"tenant_id = current_setting('app.tenant_id')::int + 1\"}", "TENANT_LEAK"},
       {secured + "(tenant_id IN (SELECT me() UNION SELECT 2))", "", "TENANT_LEAK"},
       {view + "SELECT generate_series(1, 9) OFFSET (SELECT max(id) FROM bare)", "", "TENANT_LEAK"},
       {view + "SELECT sum(1) OVER (ROWS (SELECT max(id) FROM bare) PRECEDING)", "", "TENANT_LEAK"},
       {secured + "(id = me() AND tenant_id = me())", "", "1"},
       {copy, "{name: v, where: \"id = current_setting('app.tenant_id')::int\"}", "TENANT_LEAK"},
       {copy, mine, "1"},
       {"", by_sql("SELECT tenant_id FROM bare ORDER BY rank() OVER (ORDER BY id)"), "TENANT_LEAK"},
       {"CREATE FUNCTION f() RETURNS bool RETURN EXISTS (SELECT FROM bare WHERE tenant_id <> me());" + view +
            "SELECT f()",
        "", "TENANT_LEAK"},
       {"CREATE FUNCTION f() RETURNS bool RETURN EXISTS (SELECT FROM bare WHERE tenant_id = me());" + view +
            "SELECT f()",
        "", "1"},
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
       {"ALTER TABLE guarded ADD email text UNIQUE; ALTER TABLE bare ADD email text UNIQUE;" + view +
            "SELECT bare.id FROM bare JOIN guarded USING (email)",
        "", "TENANT_LEAK"},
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

TEST_CASE("A lookup ties a row that has a tenant's column only as far as a join would") {
  const std::string tables = R"(
    CREATE TABLE orders (tenant_id int, id int, PRIMARY KEY (tenant_id, id)); CREATE TABLE crew (tenant_id int, who_id int);
    CREATE TABLE boards (id int PRIMARY KEY, tenant_id int, year int);
    CREATE TABLE t (tenant_id int, order_id int, who_id int, board_id int, year int, item_type text, item_id int);
    INSERT INTO orders VALUES (1, 1), (2, 1); INSERT INTO crew TABLE orders; INSERT INTO boards VALUES (1, 1, 7), (2, 2, 7);
    INSERT INTO t VALUES (1, 1, 1, 1, 7, 'board', 1), (2, 1, 1, 2, 7, 'order', 1);
    CREATE FUNCTION this_year() RETURNS int RETURN (SELECT max(year) FROM boards WHERE {own});
    CREATE FUNCTION my_tenant() RETURNS int RETURN (SELECT max(tenant_id) FROM boards WHERE {own});
    CREATE FUNCTION is_colleague(n int) RETURNS bool RETURN n IN (SELECT who_id FROM crew WHERE {own});
    CREATE FUNCTION my_boards() RETURNS SETOF boards BEGIN ATOMIC SELECT * FROM boards WHERE {own}; END)";
  const std::string leak = "TENANT_LEAK";
  std::vector<Case> cases;
  for (const auto& [condition, expected] : std::vector<std::pair<std::string, std::string>>{
           {"board_id IN (SELECT id FROM boards WHERE {0})", "1"},
           {"board_id IN (SELECT id FROM boards WHERE {0} OR tenant_id IS NULL)", leak},
           {"board_id IS NULL OR board_id IN (SELECT id FROM boards WHERE {0})", leak},
           {"{0} AND (board_id IS NULL OR board_id IN (SELECT id FROM boards WHERE {0}))", "1"},
           {"order_id IN (SELECT id FROM orders WHERE {0})", leak},
           {"EXISTS (SELECT FROM orders o WHERE o.id = order_id AND {0})", leak},
           {"(tenant_id, order_id) IN (SELECT tenant_id, id FROM orders WHERE {0})", "1"},
           {"who_id IN (SELECT who_id FROM crew WHERE {0})", leak},
           {"{0} OR coalesce(who_id, {1}) = {1}", leak},
           {"CASE WHEN who_id = 1 THEN {1} ELSE tenant_id END = {1}", leak},
           {"coalesce({1}, tenant_id) = {1}", leak},
           {"abs(who_id) = {1}", leak},
           {"abs(tenant_id) = {1}", "1"},
           {"coalesce(tenant_id, {1}) = {1}", "1"},
           {"is_colleague(who_id)", leak},
           {"year = this_year()", leak},
           {"tenant_id = my_tenant()", "1"},
           {"item_id IN (SELECT id FROM boards WHERE {0})", leak},
           {"item_type = 'board' AND item_id IN (SELECT id FROM boards WHERE {0})", "1"}}) {
    const std::string sql = fmt::format(fmt::runtime(condition), own, "current_setting('app.tenant_id')::int");
    cases.push_back({"CREATE VIEW v AS SELECT * FROM t WHERE " + sql, "", expected});
    cases.push_back({"ALTER TABLE t RENAME TO v", "{name: v, where: \"" + sql + "\"}", expected});
    cases.push_back(
        {"ALTER TABLE t RENAME TO v; ALTER TABLE v ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON v USING (" + sql + ')',
         "", expected});
  }
  cases.push_back({"CREATE VIEW v AS SELECT t.* FROM my_boards() b JOIN t USING (year)", "", leak});
  cases.push_back({"CREATE VIEW v AS SELECT t.* FROM t JOIN boards b ON b.id = item_id WHERE b.{own}", "", leak});
  check_cases(tables, "tenant: {}\nallow: {functions: [public.this_year, public.my_tenant, public.is_colleague]}",
              cases);
}

TEST_CASE("What only leads to the tenant does not stand in for a table's own column, at any remove") {
  const std::string tables = R"(
    CREATE TABLE crew (tenant_id int, who_id int); INSERT INTO crew VALUES (1, 1), (2, 1);
    CREATE TABLE docs (id int PRIMARY KEY, tenant_id int, who_id int, company_id int); CREATE TABLE cards (who_id int UNIQUE))";
  const std::string in_crew = "IN (SELECT who_id FROM crew WHERE {own})";
  const auto secured = [](const std::string& table, const std::string& condition) {
    return fmt::format("ALTER TABLE {0} ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON {0} USING ({1});", table,
                       condition);
  };
  const std::string child = "CREATE TABLE v (doc_id int);" + secured("v", "doc_id IN (SELECT id FROM docs)");
  const std::string leak = "TENANT_LEAK";
  check_cases(
      tables, "tenant: {}",
      {{secured("docs", "who_id " + in_crew) + child, "", leak},
       {secured("docs", "{own}") + child + "CREATE POLICY q ON v USING (doc_id IS NULL)", "", leak},
       {secured("docs", "tenant_id IN (SELECT tenant_id FROM crew WHERE {own})") + child, "", "0"},
       {"CREATE VIEW v AS SELECT * FROM docs WHERE company_id " + in_crew, "", leak},
       {"ALTER TABLE docs RENAME tenant_id TO org_slug; CREATE VIEW v AS SELECT * FROM docs WHERE who_id " + in_crew,
        "", leak},
       {secured("cards", "who_id " + in_crew) +
            "CREATE VIEW v WITH (security_invoker) AS SELECT id FROM docs JOIN cards USING (who_id)",
        "", leak},
       {"CREATE FUNCTION boss() RETURNS int RETURN (SELECT max(who_id) FROM crew WHERE {own}); CREATE FUNCTION f() "
        "RETURNS SETOF int "
        "LANGUAGE sql AS 'SELECT id FROM public.docs WHERE who_id = public.boss()'; CREATE VIEW v AS SELECT f()",
        "", leak},
       {"CREATE TABLE t (tenant_id int, id int) PARTITION BY LIST (tenant_id); CREATE TABLE p PARTITION OF t (PRIMARY "
        "KEY (tenant_id, id)) DEFAULT;"
        "CREATE VIEW v AS SELECT t.id FROM docs d JOIN t ON t.id = who_id WHERE d.{own}",
        "", leak}});
}

TEST_CASE("A unique column ties nothing where a cast, a collation, a UNION or a sibling repeats its values") {
  std::vector<Case> cases;
  for (const auto& [condition, expected] : std::vector<std::pair<std::string, std::string>>{
           {"k.at = c.at", "0"},
           {"k.code::varchar = c.code::varchar", "0"},
           {"k.code::int = c.code::int", "NO_TENANT_FILTER"},
           {"k.collated = c.code", "NO_TENANT_FILTER"},
           {"k.padded = c.code", "NO_TENANT_FILTER"},
           {"k.at::date = c.at::date", "NO_TENANT_FILTER"},
           {"k.code::varchar(2) = c.code::varchar(2)", "NO_TENANT_FILTER"}}) {
    const std::string sql = "SELECT body FROM tickets k JOIN customers c ON " + condition + " WHERE " + own;
    cases.push_back({"CREATE VIEW v AS " + sql, "", expected});
    cases.push_back({"", "{name: v, sql: \"" + sql + "\"}", expected});
  }
  const std::string joined = "; CREATE VIEW v AS SELECT body FROM tickets JOIN c USING (code) WHERE {own}";
  const std::string leads = "CREATE TABLE leads (LIKE customers INCLUDING ALL);";
  cases.push_back({leads + "CREATE VIEW c AS TABLE customers UNION ALL TABLE leads" + joined, "", "NO_TENANT_FILTER"});
  cases.push_back(
      {"CREATE TABLE p (tenant_id int, code text) PARTITION BY LIST (tenant_id);"
       "CREATE TABLE c PARTITION OF p (UNIQUE (code)) FOR VALUES IN (1)" +
           joined,
       "", "NO_TENANT_FILTER"});
  check_cases(R"(CREATE TABLE customers (id int PRIMARY KEY, tenant_id int, at timestamp UNIQUE, code text UNIQUE);
    CREATE TABLE tickets (customer_id int REFERENCES customers, at timestamp, code text, collated text COLLATE "C", padded char(4), body text))",
              "tenant: {}", cases);
}

TEST_CASE("An id is not taken for unique against any sign that tenants number their own rows") {
  const std::string orders = "CREATE TABLE o (tenant_id int, id int)";
  const std::string view = "; CREATE VIEW v AS SELECT l.* FROM o JOIN l ON l.order_id = o.id WHERE o.{own}";
  check_cases("CREATE TABLE l (account_id int, order_id int)", "tenant: {}",
              {{orders + view, "", "0"},
               {orders + view, "{name: v}, {name: o, key: [tenant_id, id]}", "TENANT_LEAK"},
               {orders + "; CREATE UNIQUE INDEX ON o (tenant_id, id) WHERE id > 0" + view, "", "TENANT_LEAK"},
               {orders + " PARTITION BY LIST (tenant_id)" + view, "", "TENANT_LEAK"}});
}

}  // namespace
}  // namespace test::tenant_ties_test
