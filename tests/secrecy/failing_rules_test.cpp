#include "tests/secrecy/setups.h"

namespace test::failing_rules_test {
namespace {

using namespace setups;

TEST_CASE("A rule that fails on a hidden row does so whatever that row's other values") {
  const std::string rule = GENERATE(
      "jsonb_array_length(items) > 0", "ln(n) >= 0", "now() AT TIME ZONE zone > '2000-01-01'", "'a' !~ zone",
      "items - 0 <> '[7]'", "jsonb_build_object(nullif(zone, '('), 1) ? 'UTC'",
      "(CASE n WHEN 0 THEN 'NaN' ELSE 1.0 END)::int = 1", "(SELECT max(i) FROM generate_series(n, 1) i GROUP BY i) = 1",
      "(n, 1) = (SELECT i, 1 FROM generate_series(n, 1) i LIMIT 2)", "ip & '255.0.0.0' = '10.0.0.0'",
      "EXISTS (SELECT FROM one LIMIT n - 1)", "(SELECT jsonb_object_agg(nullif(zone, '(' || o), 1) FROM one) ? 'UTC'",
      "span + '[1,2)' @> 1", "date_trunc('day', now(), zone) <= now()",
      "1 = ANY (ARRAY(SELECT array_fill(1, ARRAY[n]) FROM one))", "'a' !~ nullif(zone, '')", "10 / nullif(n, -1) > 0",
      "10 / nullif(n + 0.001, 0)::numeric(9, 2) > 0", "'a' <> ALL (replace(zone, 'UTC', '{}')::text[])",
      "(SELECT 1 FROM generate_series(n, 1) ORDER BY 1 FETCH FIRST 1 ROW WITH TIES) = 1");
  const Database db(fmt::format(R"(
    CREATE TABLE t (id int, tenant_id int, salary int, items jsonb, n int, zone text, ip inet, span int4range);
    INSERT INTO t VALUES (1, 1, 10, '[1]', 1, 'UTC', '10.0.0.1', '[1,2)'), (2, 2, 777, '{{}}', 0, '(', '::1', '[5,6)');
    CREATE TABLE one AS SELECT '' AS o;
    CREATE TABLE by_where AS TABLE t; CREATE TABLE by_policy AS TABLE t;
    CREATE VIEW by_view AS SELECT id, salary FROM t WHERE {0} AND {1};
    ALTER TABLE by_policy ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON by_policy USING ({0} AND {1});
    GRANT SELECT ON by_where, by_view, by_policy, one TO agent_ro)",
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

TEST_CASE("Nor does a key that says something of its row decide it") {
  const Database db(fmt::format(R"(
    CREATE TABLE t (email text PRIMARY KEY, tenant_id int); INSERT INTO t VALUES ('kim@two', 2); GRANT SELECT ON t TO agent_ro;
    ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING ({} OR current_setting('app.staff') = 'on'))",
                                own));
  Server server(db.url(), "version: 1\ntenant: {}\nviews: [{name: t}]");
  CHECK(server.outcome("SELECT 1 FROM t WHERE email > 'l'") == "INVALID_QUERY");
  CHECK(server.select("SELECT 1 FROM t WHERE email > 'l'") == server.select("SELECT 1 FROM t WHERE email > 'k'"));
}

TEST_CASE("Nor does that row's place in an index") {
  const std::string sql = GENERATE("SELECT id FROM t ORDER BY salary LIMIT 1", "SELECT min(salary) FROM t",
                                   "SELECT DISTINCT salary FROM t LIMIT 1", "SELECT salary FROM t GROUP BY 1 LIMIT 1",
                                   "SELECT rank() OVER (ORDER BY salary) FROM t LIMIT 1");
  const auto reply_with = [&](int salary) {
    const Database db(fmt::format(R"(
      CREATE TABLE t AS SELECT i AS id, 1 AS tenant_id, i AS salary, 1 AS n FROM generate_series(1, 20000) i;
      INSERT INTO t VALUES (0, 2, {}, 0); CREATE INDEX ON t (salary); ANALYZE t; GRANT SELECT ON t TO agent_ro;
      ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (1 / n > 0 AND {}))",
                                  salary, own));
    return Server(db.url(), "version: 1\ntenant: {}\nviews: [{name: t}]").select(sql);
  };
  CAPTURE(sql);
  CHECK(reply_with(0) == reply_with(30000));
}

TEST_CASE("Nor does the cost tell of such a key") {
  const std::string test = GENERATE("email ~ '^a1|^kim'", "email >= 'kim'", "starts_with(email, 'kim')",
                                    "email @@ 'kim:*'::tsquery", "email % 'kim@tw'");
  const auto cost_with = [&](const std::string& email) {
    const Database db(
        "CREATE EXTENSION pg_trgm; CREATE TABLE t (email text PRIMARY KEY, tenant_id int); INSERT INTO t VALUES ('" +
        email +
        "', 2);"
        "INSERT INTO t SELECT c || i, 1 FROM generate_series(1, 50) i, unnest(ARRAY['a', 'z']) c; "
        "ANALYZE t; GRANT SELECT ON t TO agent_ro");
    Server server(db.url(),
                  "version: 1\ntenant: {}\nallow: {operators: [public.%]}\nviews: [{name: t, " + with_own_rows + "}]");
    server.select("SELECT count(*) FROM generate_series(1, 10000), t WHERE " + test);
    return server.audit_events().back().at("cost").get<double>();
  };
  CHECK(cost_with("kim@two") == cost_with("joe@two"));
}

TEST_CASE("So does a view that computes a value and then leaves its row out") {
  const std::string view = GENERATE("SELECT salary, jsonb_array_elements_text(items) FROM t",
                                    "SELECT salary, n::int FROM t INTERSECT SELECT salary, 1 FROM t WHERE is_shared",
                                    "SELECT salary, jsonb_object_agg(nullif(is_shared, false)::text, 1) FROM t GROUP "
                                    "BY salary HAVING bool_and(is_shared)",
                                    "SELECT salary, array_agg(list) FROM t GROUP BY salary HAVING bool_and(is_shared)",
                                    "SELECT salary FROM t GROUP BY salary, n::int HAVING bool_and(is_shared)");
  const Database db(R"(
    CREATE TABLE t (salary int, items jsonb, n text, list int[], is_shared boolean);
    INSERT INTO t VALUES (10, '[1]', '1', '{1}', true), (777, 'null', 'x', NULL, false); CREATE VIEW v AS )" +
                    view + "; GRANT SELECT ON v TO agent_ro");
  Server server(db.url(), "version: 1\nviews: [{name: v}]");
  CAPTURE(view);
  CHECK(server.outcome("SELECT * FROM v WHERE salary = 777") == "INVALID_QUERY");
  CHECK(server.select("SELECT * FROM v WHERE salary = 777") == server.select("SELECT * FROM v WHERE salary = 778"));
}

TEST_CASE("So does the policy of a table that a policy looks up, and it quotes nothing") {
  const std::string rule = GENERATE("{} OR current_setting('app.staff') = 'on'",
                                    "(tenant_id = 1 OR level::int < 3) AND ({} OR tenant_id IS NULL)");
  const std::string lookup = GENERATE("EXISTS (SELECT FROM projects p WHERE p.id = project_id)", "is_mine(project_id)");
  const Database db(fmt::format(R"(
    CREATE TABLE projects (id int PRIMARY KEY, tenant_id int, level text); INSERT INTO projects VALUES (1, 1, '1'), (2, 2, 'CANARY');
    CREATE TABLE t (project_id int REFERENCES projects, salary int); INSERT INTO t VALUES (1, 10), (2, 777);
    ALTER TABLE projects ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON projects USING ({});
    CREATE FUNCTION is_mine(n int) RETURNS boolean STABLE RETURN EXISTS (SELECT FROM projects WHERE id = n);
    ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING ({}); GRANT SELECT ON projects, t TO agent_ro)",
                                fmt::format(fmt::runtime(rule), own), lookup));
  Server server(db.url(),
                "version: 1\nviews: [{name: t}]\ntenant: {}\ncheck: {accept: [{code: TENANT_LEAK, subject: public.t, "
                "reason: Meant.}, "
                "{code: NO_TENANT_FILTER, subject: public.t, reason: Meant.}]}");
  CAPTURE(rule, lookup);
  CHECK(server.outcome("SELECT 1 FROM t WHERE salary = 777") != "UNSAFE_SETUP");
  CHECK(server.select("SELECT 1 FROM t WHERE salary = 777") == server.select("SELECT 1 FROM t WHERE salary = 778"));
  CHECK(!mentions(server.select("TABLE t").dump(), "CANARY"));
}

TEST_CASE("A sample that PostgreSQL would refuse is refused before any row can decide whether its scan starts") {
  const Database db("CREATE TABLE t (id int); GRANT SELECT ON t TO agent_ro");
  Server server(db.url(), "version: 1\nviews: [{name: t, where: id > 0}]");
  for (const std::string sample : {"BERNOULLI (200)", "SYSTEM (-1)", "SYSTEM (NULL)", "SYSTEM (1) REPEATABLE (NULL)"})
    CHECK(mentions(server.select("SELECT FROM t TABLESAMPLE " + sample + " WHERE false").dump(), "one plain number"));
  CHECK(server.outcome("SELECT FROM t TABLESAMPLE SYSTEM (0.5) REPEATABLE (700)") == "ok");
}

TEST_CASE("A hidden row does not lead another view's rule to a row on which it fails") {
  const std::string products = GENERATE("where: flag::int = 1", "where: flag::int = 1, barrier: false",
                                        "where: 2147483647 + length(flag) / 3 > 0");
  const Database db(R"(
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int); CREATE TABLE products (id int PRIMARY KEY, flag text);
    CREATE TABLE items (id int PRIMARY KEY, order_id int REFERENCES orders, product_id int REFERENCES products, price int);
    INSERT INTO orders SELECT i, 1 + i % 2 FROM generate_series(1, 20000) i;
    INSERT INTO products SELECT i, CASE i WHEN 5 THEN 'bad' ELSE '1' END FROM generate_series(1, 2000) i;
    INSERT INTO items SELECT i, i, 1 + i % 2000, CASE i WHEN 7 THEN 777123 ELSE i END FROM generate_series(1, 20000) i;
    CREATE INDEX ON items (price); CREATE INDEX ON items (product_id); ANALYZE;
    GRANT SELECT ON orders, products, items TO agent_ro)");
  Server server(db.url(), fmt::format("version: 1\ntenant: {{}}\nviews: [{{name: products, {}}}, "
                                      "{{name: items, where: order_id IN (SELECT id FROM orders WHERE {})}}]",
                                      products, own));
  const std::string sql =
      "SELECT i.id FROM items i JOIN products p ON p.id = i.product_id WHERE p.id IN (5, 8) AND i.price > ";
  CAPTURE(products);
  CHECK(server.outcome(sql + "777122") != "UNSAFE_SETUP");
  CHECK(server.select(sql + "777122") == server.select(sql + "777123"));
}

TEST_CASE("A rule that fails without a column does so whichever hidden rows get that far") {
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

TEST_CASE("A view's column that fails is not compared before the policy") {
  const Database db(fmt::format(R"(
    CREATE TABLE t AS SELECT 2 AS tenant_id, 777 AS salary, 'x' AS phone;
    ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING ({});
    CREATE VIEW v WITH (security_invoker) AS SELECT salary, CASE WHEN current_setting('app.role') = 'hr' THEN phone END AS phone FROM t;
    GRANT SELECT ON t, v TO agent_ro)",
                                own));
  Server server(db.url(), "version: 1\ntenant: {}\nviews: [{name: v}]");
  REQUIRE(server.outcome("SELECT salary FROM v") == "ok");
  CHECK(server.select("SELECT 1 FROM v WHERE salary > 776 AND phone = 'x'") ==
        server.select("SELECT 1 FROM v WHERE salary > 777 AND phone = 'x'"));
}

TEST_CASE("So does a rule that fails on the tenant itself") {
  const std::string rule = GENERATE("tenant_id = (SELECT current_setting('app.tenant_id')::int)",
                                    "tenant_id = (SELECT current_setting('app.tenant_id', true))::int",
                                    "tenant_id = current_setting('app.tenant_id')::int");
  const Database db(fmt::format(R"(
    CREATE TABLE t AS SELECT 2 AS tenant_id, 777 AS salary; CREATE TABLE u AS TABLE t; GRANT SELECT ON t, u TO agent_ro;
    ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING ({}))",
                                rule));
  Server server(db.url(),
                fmt::format("version: 1\ntenant: {{}}\nviews: [{{name: t}}, {{name: u, where: \"{}\"}}]", rule));
  server.tenant = "guest";
  const std::string sql = GENERATE(as<std::string>(), "SELECT 1 FROM t", "SELECT 1 FROM u") + " WHERE salary = ";
  CAPTURE(rule, sql);
  CHECK(server.outcome(sql + "777") == "INVALID_QUERY");
  CHECK(server.select(sql + "777") == server.select(sql + "778"));
}

TEST_CASE("A column that is written as an aggregate does not carry a condition past the policy") {
  const Database db(fmt::format(R"(
    CREATE EXTENSION IF NOT EXISTS citext; CREATE TABLE t AS SELECT 2 AS tenant_id, 777 AS salary, 'a'::citext AS email;
    ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING ({}); GRANT SELECT ON t TO agent_ro;
    CREATE TABLE r AS SELECT 1 AS max; GRANT SELECT ON r TO agent_ro)",
                                own));
  Server server(db.url(), "version: 1\ntenant: {}\nviews: [{name: t}, {name: r}]");
  const auto asking = [&](int salary) {
    return server.select(
        fmt::format("SELECT count(email) FROM t, r WHERE r.max = 1 GROUP BY salary, r.max HAVING max(r) = "
                    "CASE WHEN salary = {} THEN CASE WHEN to_date('x', 'YYYY') IS NULL THEN 1 END END",
                    salary));
  };
  REQUIRE(server.outcome("TABLE t") == "ok");
  // From release 18, max takes a row, and both fail on their types.
  CHECK(asking(777) == asking(778));
}

TEST_CASE("A named query's pattern does not fail on the rows that the query leaves out") {
  const std::string escape = GENERATE("\\", "!");
  const Database db(
      "CREATE TABLE t AS SELECT 1 AS id, 'boss' AS name; CREATE TABLE u (id int); GRANT SELECT ON t, u TO agent_ro");
  Server server(db.url(), fmt::format(R"(version: 1
views: [{{name: t}}, {{name: u}}]
queries:
  - {{name: find, description: d, parameters: [{{name: p, type: text, description: d}}],
     sql: SELECT name FROM u RIGHT JOIN t USING (id) WHERE name LIKE $1{}}})",
                                      escape == "!" ? " ESCAPE '!'" : ""));
  const auto find = [&](const std::string& pattern) { return server.call("find", {{"p", pattern}}); };
  CHECK(find("bo" + escape) == find("an" + escape));
  CHECK(find("bo" + escape + escape)["row_count"] == 0);
  CHECK(find("bo%")["row_count"] == 1);
}

TEST_CASE("A view's own expression does not quote what the view leaves out") {
  const std::string value =
      GENERATE("card::bigint % 100", "1 = ANY (cards::int[])", "card::digits IS NULL", "(SELECT card FROM t)::int");
  const Database db(
      "CREATE DOMAIN digits AS text CHECK (VALUE::int > 0); CREATE TABLE t AS SELECT 'CANARY' AS card, ARRAY['CANARY'] "
      "AS cards; CREATE VIEW v AS SELECT " +
      value + " AS n FROM t; GRANT SELECT ON v TO agent_ro");
  Server server(db.url(), "version: 1\nviews: [{name: v}]");
  CHECK(server.select("TABLE v")["message"] == "A text is not valid for the type that it is cast to (SQLSTATE 22P02).");
}

TEST_CASE("Nor does a condition quote what a function has looked up") {
  const std::string definition = GENERATE("CREATE VIEW v AS SELECT id FROM t WHERE f(id)::int > 0",
                                          "CREATE VIEW v AS SELECT id FROM t WHERE f(1)::int > 0",
                                          "CREATE TABLE v AS SELECT 1 AS id; ALTER TABLE v ENABLE ROW LEVEL SECURITY; "
                                          "CREATE POLICY p ON v USING (id < f(1)::int)");
  const Database db(
      "CREATE TABLE t AS SELECT 1 AS id, 'CANARY' AS card; CREATE FUNCTION f(n int) RETURNS text STABLE RETURN (SELECT "
      "card FROM t WHERE id = n);" +
      definition + "; GRANT SELECT ON t, v TO agent_ro");
  Server server(db.url(), "version: 1\nviews: [{name: v}, {name: t, hide: [card]}]");
  CAPTURE(definition);
  CHECK(server.select("TABLE v")["message"] == "A text is not valid for the type that it is cast to (SQLSTATE 22P02).");
}

}  // namespace
}  // namespace test::failing_rules_test
