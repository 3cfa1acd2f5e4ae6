// What `check` advises does no harm, and what is harmless is no finding.

#include "server/database/connection/connect.h"
#include "tests/admin/site.h"
#include "tests/support/catch.h"

namespace safe_advice_test {

using namespace test;

TEST_CASE("check gives no SQL that would change an application's role") {
  const std::string how =
      GENERATE("ALTER TABLE notes OWNER TO @app", "GRANT ALL ON notes TO @app",
               "CREATE ROLE @owner ROLE @app; ALTER TABLE notes OWNER TO @owner", "ALTER ROLE @app SUPERUSER",
               "GRANT ALL ON notes TO @app; ALTER ROLE @app SET default_transaction_read_only = on; CREATE ROLE @web "
               "IN ROLE @app");
  CAPTURE(how);
  Site site(
      "CREATE ROLE @app LOGIN; CREATE TABLE notes (id int); CREATE TABLE other (); GRANT SELECT ON other TO @app;" +
      how);
  site.list("views: [{name: notes}]");
  const Finished checked = site.run_as("@app", {"check"});
  CHECK(checked.status == 1);
  CHECK(mentions(checked.output, "`grants --role NAME`"));
  for (const char* harmful : {"ALTER ROLE", "REASSIGN", "REVOKE"}) CHECK_FALSE(mentions(checked.output, harmful));
  for (const Json& finding : site.findings("@app")) CHECK_FALSE(finding.contains("sql"));
}

TEST_CASE("an open policy is narrowed for our role alone, or accepted") {
  Site site(R"(
    CREATE ROLE @shopper LOGIN; CREATE TABLE prices (id int PRIMARY KEY, tenant_id int); INSERT INTO prices VALUES (1, 1), (2, 2);
    GRANT SELECT ON prices TO @shopper; ALTER TABLE prices ENABLE ROW LEVEL SECURITY; CREATE POLICY public_list ON prices USING (true))");
  const std::string catalog = "tenant: {}\nviews: [{name: prices}]\n";
  site.list(catalog);
  site.apply_grants();
  REQUIRE(site.summary() == "OPEN_POLICY public.prices");

  SECTION("narrowed") {
    site.apply_fixes();
    CHECK(site.summary().empty());
    CHECK(site.rows("SELECT id FROM prices") == Json::parse(R"([{"id": 1}])"));
    CHECK(value(*database::connect({site.db.url(site.named("@shopper"))}), "SELECT count(*) FROM prices") == "2");
  }
  SECTION("accepted") {
    site.list(catalog + "check: {accept: [{code: OPEN_POLICY, subject: public.prices, reason: Prices are public.}]}");
    const Finished checked = site.run_as("@ro", {"check"});
    CHECK(checked.status == 0);
    CHECK(mentions(checked.output, "accepted OPEN_POLICY for public.prices: Prices are public."));
    const Json report = Json::parse(site.run_as("@ro", {"check", "--json"}).output);
    CHECK(test::of_the_set_up(report["findings"]).empty());
    CHECK(report["accepted"][0]["reason"] == "Prices are public.");
    site.sql("GRANT UPDATE ON prices TO @ro");
    CHECK(site.summary() == "WRITE_PRIVILEGE public.prices");
  }
  SECTION("an entry for another subject accepts nothing") {
    site.list(catalog + "check: {accept: [{code: OPEN_POLICY, subject: prices, reason: Public.}]}");
    CHECK(site.summary() == "OPEN_POLICY public.prices, UNUSED_ACCEPT prices");
  }
  SECTION("a check that could not connect is never accepted") {
    site.list(catalog + "check: {accept: [{code: DATABASE_UNAVAILABLE, subject: connection, reason: Down.}]}");
    CHECK(site.summary("@nobody") == "DATABASE_UNAVAILABLE connection");
  }
}

TEST_CASE("a column that only leads to the tenant is not compared with it") {
  Site site(R"(
    CREATE TABLE orders (id int PRIMARY KEY, tenant_id int); CREATE TABLE lines (order_id int);
    CREATE TABLE refunds (order_id int, tenant_id int);
    ALTER TABLE orders ENABLE ROW LEVEL SECURITY; ALTER TABLE lines ENABLE ROW LEVEL SECURITY;
    ALTER TABLE refunds ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON orders USING (tenant_id = current_setting('app.tenant_id')::int);
    CREATE POLICY own ON lines USING (order_id IN (SELECT id FROM orders));
    CREATE POLICY all_rows ON refunds USING (true))");
  site.list("tenant: {}\nviews: [{name: orders}, {name: lines}, {name: refunds}]");
  site.apply_grants();
  const std::string advice = site.run_as("@ro", {"check"}).output;
  CHECK(mentions(advice, "USING (tenant_id::text = "));
  CHECK_FALSE(mentions(advice, "order_id::text"));
}

TEST_CASE("a grant that the role cannot use, or an extension's reference data, is no finding") {
  Site site(R"(
    CREATE TABLE t (id int); CREATE SCHEMA cron; CREATE TABLE cron.runs (); GRANT SELECT, DELETE ON cron.runs TO PUBLIC;
    CREATE EXTENSION citext; CREATE TABLE spatial_ref_sys (); ALTER EXTENSION citext ADD TABLE spatial_ref_sys;
    GRANT SELECT ON spatial_ref_sys TO PUBLIC)");
  site.list("views: [{name: t}]");
  site.apply_grants();
  CHECK(site.summary().empty());
  site.sql("GRANT INSERT ON spatial_ref_sys TO PUBLIC");
  CHECK(site.summary() == "WRITE_PRIVILEGE public.spatial_ref_sys");
  site.sql(
      "REVOKE INSERT ON spatial_ref_sys FROM PUBLIC; ALTER ROLE @ro NOINHERIT; CREATE ROLE @jobs ROLE @ro; GRANT USAGE "
      "ON SCHEMA cron TO @jobs");
  CHECK(site.summary() == "WRITE_PRIVILEGE cron.runs, READS_MORE cron.runs");
}

TEST_CASE("check groups many findings of one kind") {
  Site site(R"(
    CREATE SCHEMA s; CREATE TABLE first (id int);
    DO $$BEGIN FOR i IN 1..300 LOOP EXECUTE format('CREATE VIEW s.v%s AS TABLE first', i); END LOOP; END$$)");
  site.list("views: [{name: first}]");
  site.apply_grants();
  site.write_catalog(site.run_as("postgres", {"init", "--schema", "s"}).output);
  const std::string text = site.run_as("@ro", {"check"}).output;
  CHECK(std::ranges::count(text, '\n') < 40);
  CHECK(mentions(text, "error MISSING_GRANT: 296 more"));
  site.apply_fixes();
  CHECK(site.summary() == "AUDIT_ON_STDERR audit");
}

}  // namespace safe_advice_test
