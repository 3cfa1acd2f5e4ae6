// A client's configuration whose placeholders were never filled in.

#include "tests/support/catch.h"
#include "tests/support/client.h"

namespace placeholders_test {

using test::Json;
using test::mentions;

namespace {

const std::string catalog = "version: 1\nviews: [{name: agent.vw_tramites_estado}]\n";

// As `config` prints them. Each is long enough to pass for a key.
std::string any_placeholder() {
  return GENERATE(as<std::string>(), "${A_VARIABLE_THAT_NOTHING_HAS_SET}", "${input:shop-A_VARIABLE_NOT_ASKED_FOR}",
                  "<the value that belongs in this place>");
}

}  // namespace

TEST_CASE("a placeholder is no tenant") {
  const test::Database db;
  test::Client client(db, catalog + "tenant: {env: SHOP}", {{{"SHOP", any_placeholder()}}});
  const Json error = client.select("SELECT 1");
  CHECK(error["error"] == "TENANT_REQUIRED");
  CHECK(mentions(error["hint"], "SHOP"));
}

TEST_CASE("a placeholder is no connection string, and libpq's defaults do not take its place") {
  const test::Database db;
  const test::Environment working{
      {"PGHOST", test::cluster().folder()}, {"PGDATABASE", db.name()}, {"PGUSER", "agent_ro"}};
  CHECK(test::Client(db.folder(), "", catalog, {working}).outcome("SELECT 1") == "ok");

  const std::string placeholder = any_placeholder();
  const Json error = test::Client(db.folder(), placeholder, catalog, {working}).select("SELECT 1");
  CHECK(error["error"] == "DATABASE_UNAVAILABLE");
  CHECK(mentions(error["message"], "DATABASE_URL holds a placeholder"));

  test::Environment unfilled = working;
  unfilled["PGPASSWORD"] = placeholder;
  CHECK(mentions(test::Client(db.folder(), "", catalog, {unfilled}).select("SELECT 1")["message"], "PGPASSWORD holds"));
  // The string leaves libpq no need of that variable.
  CHECK(test::Client(db.folder(), "password=unused", catalog, {unfilled}).outcome("SELECT 1") == "ok");

  unfilled = working;
  unfilled["TRAIL_URL"] = placeholder;
  test::Client audited(db.folder(), "", catalog + "audit: {url_env: TRAIL_URL}", {unfilled});
  CHECK(audited.outcome("SELECT 1") == "AUDIT_UNAVAILABLE");
  CHECK(audited.comes_to_log("TRAIL_URL holds a placeholder"));
}

TEST_CASE("the server does not start with a placeholder for the actor, the actions' role or their key") {
  const test::Database db;
  const std::string variable = GENERATE("MCP_ACTOR", "ACTIONS_DATABASE_URL", "ACTIONS_STATE_KEY");
  test::Environment environment{{"DATABASE_URL", db.url()}, {"ACTIONS_DATABASE_URL", db.url("agent_rw")}};
  environment[variable] = any_placeholder();
  test::write_file(db.folder() / "catalog.yaml", test::source_file("catalog.yaml"));
  const test::Finished finished = test::run({"serve", "--allow-actions"}, {environment, db.folder()});
  CHECK(finished.status == 1);
  CHECK(mentions(finished.log, variable + " holds a placeholder"));
}

TEST_CASE("the demo does not look for PostgreSQL in a placeholder") {
  const test::Finished finished = test::run({"demo"}, {{{"PG_BIN", any_placeholder()}}});
  CHECK(finished.status == 1);
  CHECK(mentions(finished.log, "PG_BIN holds a placeholder"));
}

}  // namespace placeholders_test
