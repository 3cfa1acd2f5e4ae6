// Which tables are taken to have tenants' rows.

#include "tests/secrecy/setups.h"
#include "tests/support/program.h"

namespace test::tenant_signs_test {
namespace {

using namespace setups;

TEST_CASE("An undecided tenant has the same signs") {
  check_cases("CREATE TABLE t (id int PRIMARY KEY); CREATE POLICY p ON t USING (id = current_setting('app.me')::int)",
              "undecided_tenant: []",
              {{"CREATE TABLE v (n int)", "", "0"},
               {"CREATE TABLE v (n int REFERENCES t)", "", "NO_TENANT_FILTER"},
               {"CREATE TABLE v (from_tenant_id int)", "", "TENANT_LEAK"},
               {"CREATE TABLE users (); CREATE VIEW v AS TABLE users", "", "NO_TENANT_FILTER"}});
}

TEST_CASE("A policy for writes, or a default, says which column is the tenant's") {
  check_cases(
      "CREATE FUNCTION me() RETURNS int STABLE RETURN current_setting('app.tenant_id')::int; CREATE TABLE v (shop int)",
      "tenant: {}",
      {{"", "", "0"},
       {"CREATE POLICY p ON v FOR UPDATE USING (shop = me())", "", "TENANT_LEAK"},
       {"CREATE POLICY p ON v USING (true) WITH CHECK (shop = current_setting('app.tenant_id')::int)", "",
        "TENANT_LEAK"},
       {"ALTER TABLE v ALTER shop SET DEFAULT me()", "", "TENANT_LEAK"},
       {"CREATE DOMAIN owner AS int DEFAULT me(); ALTER TABLE v ALTER shop TYPE owner", "", "TENANT_LEAK"}});
}

TEST_CASE("So does a comparison that ties no row, or that a policy makes in another table") {
  check_cases(R"(CREATE TABLE v (id int, shop int, is_public boolean); CREATE TABLE t (n int);
      CREATE FUNCTION me() RETURNS int STABLE RETURN current_setting('app.tenant_id')::int)",
              "tenant: {}",
              {{"CREATE VIEW w AS SELECT FROM v WHERE shop = me() OR is_public", "", "NO_TENANT_FILTER"},
               {"CREATE VIEW w AS SELECT count(*) FILTER (WHERE shop = me()) FROM v", "", "NO_TENANT_FILTER"},
               {"CREATE POLICY p ON t USING (n IN (SELECT id FROM v WHERE shop = me()))", "", "TENANT_LEAK"}});
}

TEST_CASE("So does a `where`, by way of a view") {
  check_cases("CREATE TABLE v (shop_id int); CREATE TABLE t (shop_id int)", "tenant: {}",
              {{"CREATE VIEW me AS SELECT current_setting('app.tenant_id')::int AS n",
                "{name: v}, {name: t, where: shop_id = (SELECT n FROM public.me)}", "NO_TENANT_FILTER"},
               {"CREATE VIEW w AS SELECT shop_id AS store FROM t",
                "{name: v}, {name: w, where: \"store = current_setting('app.tenant_id')::int\"}", "NO_TENANT_FILTER"}});
}

TEST_CASE("So does any view, however it comes by the tenant") {
  check_cases(R"(CREATE TABLE v (shop int); CREATE TABLE t (store int);
      CREATE FUNCTION ctx(key text) RETURNS text STABLE RETURN current_setting('app.' || key))",
              "tenant: {}",
              {{"CREATE VIEW w AS TABLE v", "", "0"},
               {"CREATE VIEW w AS SELECT FROM v WHERE shop = ctx('tenant_id')::int", "", "TENANT_LEAK"},
               {"CREATE VIEW w AS SELECT FROM v WHERE shop = current_setting('app.Tenant_Id')::int", "", "TENANT_LEAK"},
               {"CREATE VIEW me AS SELECT current_setting('app.tenant_id')::int AS n; CREATE VIEW w AS SELECT FROM v "
                "JOIN me ON n = shop",
                "", "TENANT_LEAK"},
               {"ALTER TABLE v ALTER shop SET DEFAULT ctx('tenant_id')::int", "", "TENANT_LEAK"},
               {"CREATE VIEW agent.w AS SELECT FROM t WHERE store = current_setting('app.tenant_id')::int;"
                "CREATE VIEW w AS SELECT FROM v WHERE shop = current_setting('app.tenant_id')::int",
                "", "TENANT_LEAK"}});
}

TEST_CASE("Any entry's rules teach which columns and tables are the tenant's") {
  const std::string tables = R"(
    CREATE TABLE clubs (id int PRIMARY KEY); CREATE TABLE seats (club int, user_id int);
    CREATE TABLE t (club int, user_id int); INSERT INTO seats VALUES (5, 1); INSERT INTO t VALUES (5, 2), (6, 2))";
  const std::string me = "current_setting('app.user_id')::int";
  const std::string by_seat = "club IN (SELECT club FROM seats WHERE user_id = " + me + ')';
  const auto beside = [](const std::string& rule) { return "{name: v}, {name: t, " + rule + "\"}"; };
  check_cases(
      tables, "tenant: {setting: app.user_id}",
      {{"CREATE TABLE v (club int)", "", "0"},
       {"CREATE TABLE v (club int)", beside("where: \"" + by_seat), "NO_TENANT_FILTER"},
       {"CREATE TABLE v (club int)",
        beside("where: \"EXISTS (SELECT FROM seats s WHERE s.club = t.club AND s.user_id = " + me + ')'),
        "NO_TENANT_FILTER"},
       {"CREATE TABLE v (club int)", beside("sql: \"SELECT 1 AS n FROM seats WHERE club = " + me), "TENANT_LEAK"},
       {"ALTER TABLE clubs RENAME TO v", beside("sql: \"SELECT id FROM v WHERE id = " + me), "NO_TENANT_FILTER"},
       // A person sees the rows of the other members.
       {"ALTER TABLE t RENAME TO v", "{name: v, where: \"" + by_seat + "\"}", "1"}});
}

TEST_CASE("A table has tenants' rows if a view tells them apart, by whatever name or expression") {
  const std::string tables = R"(
    CREATE TABLE t (id int, realm int, doc jsonb); INSERT INTO t VALUES (1, 1), (2, 2); CREATE TABLE u AS TABLE t;
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int))";
  const std::string renaming = "CREATE VIEW v AS SELECT id, realm AS tenant_id FROM t";
  const std::string plain = "CREATE VIEW v AS TABLE t;";
  const std::string me = "current_setting('app.tenant_id')";
  const auto beside = [](const std::string& sql) { return "{name: v}, {name: w, sql: \"" + sql + "\"}"; };
  check_cases(
      tables, "tenant: {}",
      {{plain, "", "2"},
       {renaming, "", "TENANT_LEAK"},
       {renaming, "{name: v, " + with_own_rows + '}', "1"},
       {"CREATE VIEW v AS SELECT 1 AS tenant_id FROM t UNION ALL SELECT 2 FROM u", "", "TENANT_LEAK"},
       {"CREATE VIEW v AS SELECT " + me + " AS tenant_id FROM t", "", "2"},
       {plain + "CREATE MATERIALIZED VIEW w AS SELECT doc->>'of' AS tenant_id FROM t", "", "TENANT_LEAK"},
       {plain + "CREATE VIEW w AS SELECT id FROM t WHERE doc->>'of' = " + me, "", "TENANT_LEAK"},
       {plain + "CREATE VIEW w AS SELECT id FROM u WHERE doc->>'of' = " + me, "", "2"},
       {plain + "CREATE POLICY p ON u USING (lower(realm::text) = " + me + ')', "", "NO_TENANT_FILTER"},
       {plain + "CREATE VIEW w AS SELECT t.id FROM t JOIN orders ON realm = tenant_id WHERE {own}", "", "TENANT_LEAK"},
       {"ALTER TABLE t RENAME TO v",
        beside("WITH me AS (SELECT " + me + "::int AS n) SELECT id FROM v JOIN me ON realm = n"), "TENANT_LEAK"},
       {"CREATE TYPE change AS (old orders[], new orders); CREATE TABLE v (c change)", "", "TENANT_LEAK"}});
}

TEST_CASE("Without keys, names say which tables have tenants' rows") {
  const std::string untied = "NO_TENANT_FILTER";
  check_cases(
      "CREATE TABLE projects (id int, tenant_id int); CREATE TABLE notes (id int, project_id int);"
      "CREATE TABLE shop_invoice (id int, tenant_id int)",
      "tenant: {}",
      {{"CREATE TABLE v (id int, country_id int, stripe_project_id text)", "", "0"},
       {"CREATE VIEW v AS TABLE notes", "", untied},
       {"CREATE TABLE v (first_note_id int)", "", untied},
       {"CREATE TABLE v (invoice_id int)", "", untied},
       {"CREATE TABLE v (old projects)", "", "TENANT_LEAK"},
       {"CREATE TABLE v_orders (tenant_id int); CREATE TABLE v (order_id int)", "", untied},
       {"CREATE TABLE bills (n int PRIMARY KEY, org_slug text); CREATE TABLE v (n int REFERENCES bills)", "", untied},
       {"CREATE TABLE users (id int); CREATE TABLE v (user_id int)", "", untied},
       {"CREATE TABLE users (id int); CREATE TABLE v (user_id int)", "{name: v}, {name: users, bypasses_rls: true}",
        "0"},
       {R"(CREATE TABLE v ("tenantId" int))", "", "TENANT_LEAK"},
       {"CREATE TABLE v (from_tenant_id int)", "", "TENANT_LEAK"},
       {"CREATE TABLE v (organization_id int)", "", "TENANT_LEAK"},
       {R"(CREATE TABLE v ("entityType" text, "entityId" text))", "", untied},
       {"CREATE TABLE v (content_type_id int, object_pk text)", "", untied},
       {"CREATE TABLE users (id int); CREATE VIEW v AS TABLE users", "", untied},
       {"CREATE TABLE active_storage_blobs (id int); CREATE VIEW v AS TABLE active_storage_blobs", "", untied},
       {"CREATE VIEW v AS SELECT query FROM pg_stat_activity", "", "RULES_BYPASSED"},
       {"CREATE EXTENSION tablefunc; CREATE VIEW v AS SELECT * FROM crosstab('SELECT id, 1, 1 FROM public.projects') "
        "c(a int, b int)",
        "", "RULES_BYPASSED"}});
}

TEST_CASE("Foreign keys lead to a tenant's rows from any relative, and to any") {
  const std::string own_org = "{name: v}, {name: clubs, where: \"id = current_setting('app.tenant_id')::int\"}";
  const std::string untied = "NO_TENANT_FILTER";
  check_cases(
      "CREATE TABLE clubs (id int PRIMARY KEY); CREATE TABLE orders (id int PRIMARY KEY, tenant_id int)", "tenant: {}",
      {{"CREATE TABLE v (club int REFERENCES clubs)", "", "0"},
       {"CREATE TABLE v (club int REFERENCES clubs)", own_org, untied},
       {"CREATE TABLE v (club int REFERENCES clubs); CREATE VIEW me AS SELECT * FROM clubs WHERE id = "
        "current_setting('app.tenant_id')::int",
        "", untied},
       {"CREATE TABLE v (o int) PARTITION BY LIST (o); CREATE TABLE p PARTITION OF v (o REFERENCES orders) DEFAULT", "",
        untied},
       {"CREATE TABLE p (o int REFERENCES orders); CREATE TABLE v () INHERITS (p)", "", untied},
       {"CREATE TABLE t (id int PRIMARY KEY, tenant_id int) PARTITION BY LIST (id); CREATE TABLE p PARTITION OF t "
        "DEFAULT; CREATE TABLE v (o int REFERENCES p)",
        "", untied}});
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

TEST_CASE("A default, a key that extends a tenant's row, or a pointer at any table is a sign of tenants") {
  const std::string tables = R"(
    CREATE FUNCTION uid() RETURNS int STABLE RETURN current_setting('app.tenant_id')::int;
    CREATE TABLE players (id int PRIMARY KEY); CREATE TABLE scores (id int PRIMARY KEY REFERENCES players))";
  const std::string policy = "CREATE POLICY p ON scores USING ((SELECT uid()) = id);";
  const std::string todos = "CREATE TABLE v (owner int REFERENCES players)";
  check_cases(
      tables, "tenant: {}",
      {{todos, "", "0"},
       {policy + todos, "", "NO_TENANT_FILTER"},
       {todos, "{name: v}, {name: scores, where: \"id = current_setting('app.tenant_id')::int\"}", "NO_TENANT_FILTER"},
       {policy + "CREATE TABLE v (owner int DEFAULT uid())", "", "TENANT_LEAK"},
       {"CREATE TABLE v (owner int DEFAULT current_setting('app.tenant_id')::int)", "", "TENANT_LEAK"},
       {"CREATE TABLE v (tenant_sk int)", "", "TENANT_LEAK"},
       {"CREATE TABLE v (tenant_id_old int)", "", "TENANT_LEAK"},
       {"CREATE TABLE audit_trail (); CREATE VIEW v AS TABLE audit_trail", "", "NO_TENANT_FILTER"},
       {"CREATE TABLE v (table_name text, row_id int)", "", "NO_TENANT_FILTER"},
       {"CREATE TABLE v (entity_name text, entity_id int)", "", "NO_TENANT_FILTER"},
       {"CREATE TABLE v (res_model text, res_id int)", "", "NO_TENANT_FILTER"},
       {"CREATE TABLE v (model text, maker_id int)", "", "0"},
       {"CREATE TABLE v (record_type text, record_id int)", "", "NO_TENANT_FILTER"}});
}

}  // namespace
}  // namespace test::tenant_signs_test
