// `check` does not vouch for a view that gives no rows, or an error.

#include "tests/admin/choice.h"
#include "tests/admin/site.h"
#include "tests/support/catch.h"

namespace visible_rows_test {

using namespace test;

TEST_CASE("the path for Supabase gives a user's own rows") {
  Site site(R"(
    DO $$BEGIN CREATE ROLE authenticated; EXCEPTION WHEN duplicate_object THEN END$$; CREATE ROLE @anon; CREATE ROLE @service;
    CREATE SCHEMA auth; GRANT USAGE ON SCHEMA auth TO authenticated;
    CREATE FUNCTION auth.uid() RETURNS uuid LANGUAGE sql STABLE AS $$
      SELECT coalesce(nullif(current_setting('request.jwt.claim.sub', true), ''),
                      (nullif(current_setting('request.jwt.claims', true), '')::jsonb ->> 'sub'))::uuid $$;
    CREATE TABLE members (team int, user_id uuid); CREATE TABLE todos (id int PRIMARY KEY, team int, is_deleted bool);
    INSERT INTO members VALUES (1, '00000000-0000-0000-0000-000000000001'), (2, '00000000-0000-0000-0000-000000000002');
    INSERT INTO todos VALUES (1, 1, false), (2, 2, false), (3, 1, true);
    GRANT ALL ON members, todos TO authenticated, @anon, @service;
    ALTER TABLE members ENABLE ROW LEVEL SECURITY; ALTER TABLE todos ENABLE ROW LEVEL SECURITY;
    CREATE POLICY "Own memberships" ON members TO authenticated USING (user_id = (SELECT auth.uid()));
    CREATE POLICY "Team's todos" ON todos TO authenticated, @anon USING (team IN (SELECT team FROM members));
    CREATE POLICY "Not deleted" ON todos AS RESTRICTIVE TO authenticated USING (NOT is_deleted);
    CREATE POLICY "Everything" ON todos TO @service USING (true))");
  site.tenant = "00000000-0000-0000-0000-000000000001";
  const std::string draft = site.run_as("postgres", {"init", "--schema", "public", "--tables"}).output;
  const policy::TenantSettings tenant = catalog_from(draft).tenant.value();
  CHECK(tenant.setting == "request.jwt.claims");
  CHECK(tenant.json_key == "sub");

  site.list("tenant: {setting: request.jwt.claims, json_key: sub}\nviews: [{name: todos}]");
  site.apply_grants();
  REQUIRE(site.summary() == "NO_VISIBLE_ROWS public.todos");
  site.apply_fixes();
  REQUIRE(site.summary() == "NO_VISIBLE_ROWS public.members");
  site.apply_fixes();
  CHECK(site.summary().empty());
  CHECK(site.rows("SELECT id FROM todos") == Json::parse(R"([{"id": 1}])"));
  CHECK(site.db.value("SELECT cardinality(polroles) FROM pg_policy WHERE polname = 'Team''s todos'") == "3");
  site.tenant = "";
  CHECK(site.summary() == "NO_TENANT TENANT_ID");
}

TEST_CASE("check does not guess whose rows the role should see") {
  Site site(R"(
    CREATE ROLE @staff; CREATE ROLE @admins; CREATE TABLE docs (id int, org text); ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
    CREATE POLICY everything ON docs TO @admins USING (true))");
  const auto only_finding = [&] {
    const Json findings = site.findings();
    REQUIRE(findings.size() == 1);
    CHECK(findings[0]["code"] == "NO_VISIBLE_ROWS");
    return findings[0];
  };
  site.list("tenant: {}\nviews: [{name: docs}]");
  site.apply_grants();
  CHECK_FALSE(only_finding().contains("sql"));
  site.sql("CREATE POLICY own ON docs TO @staff USING (org = current_setting('app.tenant_id', true))");
  CHECK(only_finding()["sql"] == site.named("ALTER POLICY own ON public.docs TO @staff, @ro;"));
  site.list("views: [{name: docs}]");
  CHECK_FALSE(only_finding().contains("sql"));
}

TEST_CASE("a view is empty if no policy admits its owner, unless the owner is exempt") {
  Site site(R"(
    CREATE ROLE @owner; CREATE TABLE t (id int); ALTER TABLE t ENABLE ROW LEVEL SECURITY; GRANT SELECT ON t TO @owner;
    CREATE VIEW v AS TABLE t; ALTER VIEW v OWNER TO @owner)");
  site.list("views: [{name: v}]");
  site.apply_grants();
  CHECK(site.summary() == "NO_VISIBLE_ROWS public.t");
  site.sql("ALTER TABLE t OWNER TO @owner");
  CHECK(site.summary() == "SKIPS_ROW_SECURITY public.v");
}

TEST_CASE("a policy that is always false admits nobody") {
  Site site("CREATE TABLE t (id int); ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY none ON t USING (false)");
  site.list("views: [{name: t}]");
  site.apply_grants();
  CHECK(site.summary() == "NO_VISIBLE_ROWS public.t");
  site.sql("CREATE POLICY positive ON t USING (id > 0)");
  CHECK(site.summary().empty());
  site.sql("CREATE POLICY never ON t AS RESTRICTIVE USING (false)");
  CHECK(site.summary() == "NO_VISIBLE_ROWS public.t");
}

TEST_CASE("check gives a policy's function the search path that a call would") {
  Site site(R"(
    CREATE TABLE members AS SELECT '1' AS tenant; GRANT SELECT ON members TO PUBLIC;
    CREATE TABLE docs AS SELECT 1 AS id, '1' AS tenant; ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
    CREATE FUNCTION mine() RETURNS SETOF text LANGUAGE sql STABLE AS $$SELECT tenant FROM members WHERE tenant = current_setting('app.tenant_id', true)$$;
    CREATE POLICY own ON docs USING (tenant IN (SELECT mine())))");
  site.list("tenant: {}\nviews: [{name: docs}, {name: members, bypasses_rls: true}]");
  site.apply_grants();
  REQUIRE(site.summary().empty());

  SECTION("so a leak in it is found") {
    site.sql("CREATE OR REPLACE FUNCTION mine() RETURNS SETOF text LANGUAGE sql STABLE AS 'TABLE members'");
    CHECK(site.summary() == "TENANT_LEAK public.docs");
  }
  SECTION("and warns if an overload would keep that path from a call") {
    site.sql(
        "CREATE FUNCTION same(varchar, varchar) RETURNS bool RETURN true; CREATE OPERATOR = (LEFTARG = varchar, "
        "RIGHTARG = varchar, FUNCTION = same)");
    const std::string compares = "SELECT id FROM docs WHERE id = 1";
    CHECK(site.rows(compares).contains("error"));
    REQUIRE(site.summary() == "SEARCH_PATH public.mine()");
    site.sql(sql_of_choice(site.findings()[0]["message"]));
    CHECK(site.summary().empty());
    CHECK(site.rows(compares) == Json::parse(R"([{"id": 1}])"));
  }
}

TEST_CASE("check warns when the role's days begin at another time than the catalog's") {
  Site site("CREATE TABLE events (at timestamptz)");
  site.list("views: [{name: events}]");
  site.apply_grants();
  site.sql("ALTER ROLE @ro SET timezone = 'Etc/GMT'");
  CHECK(site.summary().empty());
  site.sql("ALTER ROLE @ro SET timezone = 'Europe/London'");
  CHECK(site.summary() == "TIME_ZONE results.timezone");
  site.list("results: {timezone: Europe/London}\nviews: [{name: events}]");
  CHECK(site.summary().empty());
}

TEST_CASE("check reads each view, and goes on after one that fails") {
  Site site(R"(
    CREATE TABLE t AS SELECT 0 AS n; CREATE TABLE secret AS SELECT 1 AS n;
    CREATE FUNCTION peek() RETURNS int LANGUAGE plpgsql SET search_path = public AS 'BEGIN RETURN (SELECT n FROM secret); END';
    CREATE VIEW denied AS SELECT n, peek() FROM t; CREATE VIEW divides AS SELECT 1 / n AS q FROM t;
    CREATE VIEW slow AS SELECT pg_sleep(60)::text; CREATE VIEW sound AS SELECT n AS q FROM t;
    CREATE MATERIALIZED VIEW unfilled AS TABLE t WITH NO DATA)");
  site.list("views: [{name: denied}, {name: divides}, {name: slow}, {name: sound}, {name: unfilled}]");
  site.apply_grants();
  CHECK(site.summary() ==
        "VIEW_UNREADABLE public.denied, VIEW_UNREADABLE public.divides, VIEW_UNREADABLE public.unfilled, READ_UNPROVEN "
        "public.slow");
  CHECK(mentions(site.findings()[0]["message"], "permission denied for table secret"));
}

}  // namespace visible_rows_test
