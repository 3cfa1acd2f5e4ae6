#include "tests/support/catch.h"
#include "tests/support/program.h"
#include "tests/support/proxy.h"

namespace test::several_databases_test {
namespace {

const std::string shop_catalog = R"(version: 1
name: shop
databases: [more/stats.yaml]
audit: {file: audit.jsonl}
tenant: {}
views: [{name: agent.customers, key: [id]}]
)";

const std::string stats_catalog = R"(version: 1
name: stats
description: Visits to the web site.
connection: {url_env: STATS_URL, pool_size: 1}
limits: {max_rows: 2, query_timeout_ms: 60000}
views: [{name: public.visits, key: [id]}]
queries: [{name: last_visit, description: The last one., sql: SELECT max(id) AS id FROM visits}]
)";

struct TwoDatabases {
  TwoDatabases() {
    create_directory(shop.folder() / "more");
    write_file(file, shop_catalog);
    write_file(stats_file, stats_catalog);
  }

  Finished run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--catalog", file});
    return test::run(arguments, options);
  }

  std::unique_ptr<Program> serve(const std::string& flag = "serve") const {
    auto program = std::make_unique<Program>(std::vector<std::string>{flag, "--catalog", file}, options);
    program->initialize();
    return program;
  }

  Database shop;
  Database stats{R"(CREATE TABLE visits (id int PRIMARY KEY); INSERT INTO visits VALUES (1), (2), (3);
                    GRANT SELECT ON visits TO agent_ro)"};
  std::string file = shop.folder() / "catalog.yaml";
  std::string stats_file = shop.folder() / "more/stats.yaml";
  Program::Options options{
      .environment = {{"DATABASE_URL", shop.url()}, {"STATS_URL", stats.url()}, {"TENANT_ID", "1"}}};
};

Json in_stats(const std::string& sql) { return {{"sql", sql}, {"database", "stats"}}; }

}  // namespace

TEST_CASE("each database has its own views, limits and tenant") {
  TwoDatabases both;
  both.options.environment["TENANT_ID"] = "";
  const auto program = both.serve();
  const Json views = program->call("list_views")["views"];
  REQUIRE(views.size() == 2);
  CHECK(views[0]["database"] == "shop");
  CHECK(views[1]["database"] == "stats");
  CHECK(program->call("list_views", {{"database", "stats"}})["views"].size() == 1);
  CHECK(program->call("describe_view", {{"name", "visits"}, {"database", "stats"}})["columns"][0]["name"] == "id");

  CHECK(program->select("SELECT 1 FROM customers")["error"] == "TENANT_REQUIRED");
  const Json visits = program->call("run_select", in_stats("SELECT id FROM visits ORDER BY id"));
  CHECK(visits["rows"] == Json::parse(R"([{"id": 1}, {"id": 2}])"));
  CHECK(visits["truncated"] == true);
  CHECK(program->call("last_visit")["rows"][0]["id"] == 3);

  CHECK(program->select("SELECT 1 FROM visits")["error"] == "RELATION_NOT_ALLOWED");
  CHECK(program->call("run_select", in_stats("SELECT 1 FROM agent.customers"))["error"] == "RELATION_NOT_ALLOWED");
  CHECK(program->call("run_select", {{"sql", "SELECT 1"}, {"database", "stat"}})["error"] == "INVALID_ARGUMENT");
}

TEST_CASE("with one database, no tool takes a database") {
  const service::Service service(configuration_from("version: 1\nname: shop\nviews: [{name: agent.orders}]"));
  REQUIRE(service.tools().size() == 3);
  for (const service::Tool& tool : service.tools()) {
    CHECK(std::ranges::count(tool.parameters, "database", &policy::Parameter::name) == 0);
  }
}

TEST_CASE("a database that is down costs the other nothing") {
  TwoDatabases both;
  both.options.environment["STATS_URL"] = "host=" + both.stats.folder().string();
  const auto program = both.serve();
  CHECK(program->call("last_visit")["error"] == "DATABASE_UNAVAILABLE");
  CHECK(program->select("SELECT count(*) FROM customers")["status"] == "ok");
  CHECK(program->call("list_views")["views"].size() == 2);
}

TEST_CASE("a further database whose variable is empty does not fall back on libpq's defaults") {
  TwoDatabases both;
  both.options.environment["STATS_URL"] = "";
  both.options.environment.insert(
      {{"PGHOST", cluster().folder()}, {"PGUSER", "agent_ro"}, {"PGDATABASE", both.stats.name()}});
  const Json refusal = both.serve()->call("last_visit");
  CHECK(refusal["error"] == "DATABASE_UNAVAILABLE");
  CHECK(mentions(refusal.dump(), "STATS_URL is not set"));
}

TEST_CASE("calls that wait for a silent database leave threads to the other") {
  TwoDatabases both;
  Proxy proxy(both.stats);
  both.options.environment["STATS_URL"] = proxy.url();
  const auto program = both.serve();
  REQUIRE(program->call("last_visit")["status"] == "ok");
  proxy.fall_silent();
  for (int i = 0; i < 40; ++i) program->send("tools/call", {{"name", "last_visit"}});
  const int id = program->send_select("SELECT count(*) FROM customers");
  Json reply = program->receive();
  for (; reply["id"] != id; reply = program->receive()) CHECK(tool_result(reply)["error"] == "BUSY");
  CHECK(tool_result(reply)["status"] == "ok");
}

TEST_CASE("what two databases may not share is refused at loading, in the file that repeats it") {
  const TwoDatabases both;
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"version: 1\nconnection: {url_env: B}\nviews: [{name: v}]", "needs a name"},
      {"version: 1\nname: shop\nconnection: {url_env: B}\nviews: [{name: v}]", "already has the name shop"},
      {"version: 1\nname: b\nviews: [{name: v}]", "already has the variable DATABASE_URL"},
      {"version: 1\nname: a b\nviews: [{name: v}]", "name"},
      {stats_catalog + "audit: {file: other.jsonl}", "belongs in the first catalog"},
      {stats_catalog + "databases: [stats.yaml]", "belongs in the first catalog"},
  };
  for (const auto& mistake : mistakes) {
    write_file(both.stats_file, mistake.first);
    const Finished listed = both.run({"call", "list_views"});
    CAPTURE(mistake.first, listed.log);
    CHECK(listed.status == 2);
    CHECK(mentions(listed.log, "stats.yaml:"));
    CHECK(mentions(listed.log, mistake.second));
  }
  write_file(both.stats_file, stats_catalog);
  write_file(both.file, shop_catalog + "queries: [{name: last_visit, description: Again., sql: SELECT 1}]");
  CHECK(mentions(both.run({"call", "list_views"}).log, "the database shop already has a tool named last_visit"));
}

TEST_CASE("the commands know of several databases") {
  TwoDatabases both;
  const Finished counted = both.run({"query", "--json", "--database", "stats", "SELECT count(*) FROM visits"});
  CHECK(Json::parse(counted.output)["rows"][0]["count"] == 3);
  CHECK(both.run({"query", "SELECT count(*) FROM customers"}).status == 0);
  CHECK(mentions(both.run({"query", "--database", "stat", "SELECT 1"}).log, "the catalog has shop, stats"));

  CHECK(both.run({"call", "last_visit", "--database", "stats"}).status == 0);
  CHECK(mentions(both.run({"call", "last_visit", "--database", "shop"}).log, "belongs to the database stats"));
  both.run({"call", "list_views"});
  both.run({"call", "run_select", R"({"sql": "SELECT 1", "database": "nope"})"});
  CHECK(std::ranges::count(both.run({"audit", "--json", "--tenant", "1"}).output, '\n') == 1);

  const std::string events = both.run({"audit", "--json", "--database", "stats"}).output;
  CHECK(mentions(events, R"("database":"stats")"));
  CHECK_FALSE(mentions(events, "customers"));

  CHECK(both.run({"grants"}).status == 2);
  const std::string grants = both.run({"grants", "--database", "stats"}).output;
  CHECK(mentions(grants, "visits"));
  CHECK_FALSE(mentions(grants, "customers"));

  const Json entry = Json::parse(both.run({"config", "cursor", "--name", "ours"}).output)["mcpServers"]["ours"];
  CHECK(entry["env"].contains("DATABASE_URL"));
  CHECK(entry["env"].contains("STATS_URL"));
}

TEST_CASE("check covers every database, and says which a finding is about") {
  TwoDatabases both;
  both.stats.run("GRANT DELETE ON visits TO agent_ro");
  const auto databases_with_writes = [&](const std::vector<std::string>& arguments) {
    std::vector<std::string> names;
    const Json report = Json::parse(both.run(arguments).output);
    for (const Json& finding : report["findings"]) {
      if (finding["code"] == "WRITE_PRIVILEGE") names.push_back(finding["database"]);
    }
    return names;
  };
  CHECK(databases_with_writes({"check", "--json"}) == std::vector<std::string>{"stats"});
  CHECK(databases_with_writes({"check", "--json", "--database", "shop"}).empty());
}

TEST_CASE("a further database's views are resources, and its file is watched") {
  const TwoDatabases both;
  const auto program = both.serve("--watch");
  const Json resources = program->request("resources/list")["result"]["resources"];
  REQUIRE(resources.size() == 2);
  const std::string uri = resources[1]["uri"];
  CHECK(uri == "catalog://stats/views/public/visits");
  CHECK(mentions(program->request("resources/read", {{"uri", uri}})["result"]["contents"][0]["text"], "integer"));

  write_file(both.stats_file, stats_catalog.substr(0, stats_catalog.find("queries:")));
  CHECK(program->receive()["method"] == "notifications/tools/list_changed");
  CHECK(program->receive()["method"] == "notifications/resources/list_changed");
  CHECK(program->request("tools/list")["result"]["tools"].size() == 3);
}

}  // namespace test::several_databases_test
