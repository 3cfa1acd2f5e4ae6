// A verdict lasts only as long as the schema that it was given for.

#include <fmt/format.h>

#include "tests/admin/site.h"
#include "tests/support/catch.h"
#include "tests/support/program.h"
#include "tests/support/server.h"

namespace test::schema_changes_test {
namespace {

constexpr const char* own = "tenant_id = current_setting('app.tenant_id')::int";

TEST_CASE("A set-up that has just become unsafe is refused at the very next call") {
  const auto [change, view] = GENERATE(
      table<std::string, std::string>({{"ALTER TABLE shop.orders DISABLE ROW LEVEL SECURITY", "orders"},
                                       {"ALTER POLICY own_tenant ON shop.orders USING (true)", "orders"},
                                       {"ALTER VIEW agent.orders RESET (security_invoker)", "orders"},
                                       {"CREATE OR REPLACE VIEW agent.mine AS SELECT id FROM agent.bare", "mine"}}));
  Database db(fmt::format(R"(CREATE TABLE agent.bare (id int, tenant_id int);
    CREATE VIEW agent.mine AS SELECT id FROM agent.bare WHERE {}; GRANT SELECT ON agent.mine TO agent_ro)",
                          own));
  Server server(db.url(), "version: 1\ntenant: {}\nviews: [{name: agent.orders}, {name: agent.mine}]");
  // After several calls in a row, the proof is another.
  const int calls = GENERATE(1, 4);
  for (int i = 0; i < calls; ++i) REQUIRE(server.outcome("SELECT count(*) FROM " + view) == "ok");
  db.run(change);
  CAPTURE(change, calls);
  CHECK(server.outcome("SELECT count(*) FROM " + view) == "UNSAFE_SETUP");
}

TEST_CASE("Amid quick calls, ANALYZE changes no reply, and a role that gains a way past the policies is refused") {
  Site site(fmt::format(R"(CREATE TABLE t AS SELECT generate_series(1, 2) AS tenant_id; CREATE ROLE @app LOGIN;
    ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING ({}); GRANT SELECT ON t TO @app)",
                        own));
  Server server(site.db.url(site.named("@app")), "version: 1\ntenant: {}\nviews: [{name: t}]");
  for (int i = 0; i < 8; ++i) {
    if (i == 4) site.sql("ANALYZE t");
    REQUIRE(server.value("SELECT count(*) FROM t") == 1);
  }
  site.sql("ALTER ROLE @app BYPASSRLS");
  CHECK(server.outcome("SELECT count(*) FROM t") == "UNSAFE_SETUP");
}

TEST_CASE("Another relation that has just taken a listed name is judged for what it is") {
  Database db(R"(CREATE TABLE t AS SELECT 'CANARY' AS body; CREATE SCHEMA api; CREATE TABLE api.u (body text);
    CREATE SCHEMA next; CREATE VIEW next.u AS SELECT * FROM t WHERE body <> 'CANARY';
    GRANT USAGE ON SCHEMA api, next TO agent_ro; GRANT SELECT ON api.u, next.u TO agent_ro)");
  Server server(db.url(), "version: 1\nviews: [{name: api.u}]");
  const int calls = GENERATE(1, 4);
  for (int i = 0; i < calls; ++i) REQUIRE(server.outcome("TABLE u") == "ok");
  db.run(GENERATE("ALTER SCHEMA api RENAME TO old; ALTER SCHEMA next RENAME TO api",
                  "ALTER TABLE api.u RENAME TO old; ALTER VIEW next.u SET SCHEMA api"));
  CHECK(mentions(server.call("run_select", {{"sql", "TABLE u"}, {"explain", true}}).dump(), "WITHHELD"));
}

TEST_CASE("A verdict is given anew when another entry's relation, or a function, has changed") {
  Database db(
      fmt::format(R"(CREATE TABLE t AS SELECT 1 AS tenant_id; CREATE FUNCTION ok(tenant_id int) RETURNS bool RETURN {};
    CREATE TABLE earners (id int, ssn text); CREATE TABLE cust (LIKE earners); CREATE VIEW v AS TABLE earners;
    GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro)",
                  own));
  Server server(db.url(),
                "version: 1\ntenant: {}\nallow: {functions: [public.ok]}\n"
                "views: [{name: v}, {name: cust, hide: [ssn]}, {name: t, where: public.ok(tenant_id)}]");
  REQUIRE(server.outcome("SELECT FROM t, v") == "ok");
  db.run(
      "DROP TABLE cust; CREATE VIEW cust AS TABLE earners; CREATE OR REPLACE FUNCTION ok(tenant_id int) RETURNS bool "
      "RETURN true");
  CHECK(server.outcome("TABLE v") == "UNSAFE_SETUP");
  CHECK(eventually([&] { return server.outcome("TABLE t") == "UNSAFE_SETUP"; }));
}

}  // namespace
}  // namespace test::schema_changes_test
