// --auto, and the dead ends on the way to a first answer.

#include "tests/admin/drafts.h"
#include "tests/support/catch.h"

namespace automatic_test {

using namespace test;

TEST_CASE("--auto serves the draft with every guard, even to the tables' owner") {
  const Site site(R"(
    CREATE ROLE @app LOGIN; CREATE TABLE users (id int PRIMARY KEY, password_digest text); CREATE TABLE notes (id int);
    INSERT INTO users VALUES (1, 'CANARY'); ALTER TABLE users OWNER TO @app; ALTER TABLE notes OWNER TO @app)");
  Program server({"serve", "--auto", "--exclude", "notes"},
                 {{{"DATABASE_URL", site.db.url(site.named("@app"))}}, site.db.folder()});
  server.initialize();
  CHECK(server.select("SELECT * FROM users")["rows"] == Json::parse(R"([{"id": 1}])"));
  CHECK(server.select("DELETE FROM users")["error"] == "STATEMENT_BLOCKED");
  CHECK(server.select("TABLE notes")["error"] == "RELATION_NOT_ALLOWED");
  CHECK(eventually([&] { return mentions(server.log(), "(users.password_digest). A confined role would"); }));

  CHECK(site.run_as("@app", {"query", "--auto", "--schema", "public", "TABLE notes"}).status == 0);
  CHECK(mentions(site.run_as("@app", {"call", "list_views", "--auto"}).output, "public.notes"));
}

TEST_CASE("--auto keeps to a tenant that it drafts") {
  Site site(R"(
    CREATE ROLE @app LOGIN; CREATE ROLE @ro LOGIN; CREATE TABLE docs (org int); INSERT INTO docs VALUES (1), (2);
    ALTER TABLE docs OWNER TO @app, ENABLE ROW LEVEL SECURITY; GRANT SELECT ON docs TO @ro;
    CREATE POLICY own ON docs USING (org = current_setting('app.org')::int))");
  const auto result_for = [&](const std::string& role) {
    return Json::parse(site.run_as(role, {"query", "--json", "TABLE docs", "--auto", "--schema", "public"}).output);
  };
  CHECK(result_for("@ro")["rows"] == Json::parse(R"([{"org": 1}])"));
  CHECK(result_for("@app")["error"] == "UNSAFE_SETUP");
  CHECK(result_for("postgres")["error"] == "UNSAFE_SETUP");
  site.tenant = "";
  CHECK(result_for("@ro")["error"] == "TENANT_REQUIRED");

  site.sql("ALTER POLICY own ON docs USING (org = 1)");
  CHECK(mentions(site.run_as("@app", {"query", "--auto", "SELECT 1"}).log,
                 "on public.docs, so every row there can be read"));
}

TEST_CASE("config --auto launches the same draft, and does not connect") {
  const Finished printed = run({"config", "cursor", "--auto", "--schema", "a", "b", "--exclude", "*_old"},
                               {{{"DATABASE_URL", "host=/nowhere"}, {"TENANT_ID", "1"}}});
  const Json entry = Json::parse(printed.output)["mcpServers"]["readonly-sql"];
  CHECK(entry["args"] == Json{"serve", "--auto", "--schema", "a", "--schema", "b", "--exclude", "*_old"});
  CHECK(entry["env"].contains("DATABASE_URL"));
  CHECK(entry["env"].contains("TENANT_ID"));
}

TEST_CASE("a dead end names the next step") {
  const Site site("");
  const auto refusal = [&](const Names& arguments) {
    const Finished finished = site.run_as("postgres", arguments);
    CHECK(finished.status == 2);
    return finished.log;
  };
  CHECK(mentions(refusal({"query", "SELECT 1"}), "--auto"));
  CHECK(mentions(refusal({"serve", "--schema", "public"}), "need --auto"));
  CHECK(mentions(refusal({"serve", "--auto", "--watch"}), "need a catalog"));
  CHECK(mentions(refusal({"serve", "--auto", "--catalog", "a.yaml"}), "excludes"));
  CHECK(mentions(refusal({"demo", "--auto"}), "your own database"));
  const Finished unset = run({"serve", "--auto"}, {{{"DATABASE_URL", ""}, {"PGHOST", site.db.folder().string()}}});
  CHECK(mentions(unset.log, "no connection string is set in DATABASE_URL"));
  site.write_catalog("");
  CHECK(mentions(refusal({"check"}), "run init again"));
  site.write_catalog("version: 1\nviews:\n");
  CHECK(mentions(refusal({"check"}), "`init` drafts it"));
  site.write_catalog("version: 1\nviews: []");
  CHECK(mentions(site.run_as("postgres", {"call", "list_views"}).log, "lists no views; `init` drafts them"));
  CHECK(mentions(site.run_as("postgres", {"serve", "--auto", "--schema", "public"}).log, "leave out --schema"));
}

}  // namespace automatic_test
