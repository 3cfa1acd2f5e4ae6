#include <fmt/core.h>

#include "base/clock.h"
#include "server/service/tool_schemas.h"
#include "tests/metrics/trade.h"
#include "tests/support/proxy.h"

namespace test::trade {
namespace {

const std::string shop = "version: 1\ntenant: {}\nviews: [{name: agent.orders}]\n";
const std::string order_count = "metrics: [{name: orders, view: orders, sql: count(*)}]\n";

TEST_CASE("metrics pass through the pipeline: tenant, limits and audit", "[metrics]") {
  const Database db;
  Server server(db.url(), shop + order_count + "limits: {response_size_limit_bytes: 1024}");
  server.tenant = "2";
  const Json result = ask(server, R"({"metrics": ["orders"]})");
  CHECK(result["rows"][0]["orders"] == 400);
  const Json event = server.audit_events().back();
  CHECK(event["sql"] == result["sql"]);
  CHECK(event["views"] == Json::array({"agent.orders"}));
  CHECK(event["arguments"]["metrics"] == Json::array({"orders"}));

  const Json cut = ask(server, R"({"metrics": ["orders"], "by": ["id"]})");
  CHECK(cut["truncated"] == true);
  CHECK(cut.dump().size() <= 1024);
  server.tenant = "";
  CHECK(ask(server, R"({"metrics": ["orders"]})")["error"] == "TENANT_REQUIRED");
}

TEST_CASE("a query may be named query_metrics while there are no metrics", "[metrics]") {
  const Database db;
  const std::string query = "queries: [{name: query_metrics, sql: SELECT 7 AS n}]\n";
  CHECK(Server(db.url(), shop + query).call("query_metrics")["rows"][0]["n"] == 7);
  CHECK(Server(db.url(), shop).service().find_tool("query_metrics") == nullptr);
  CHECK(mentions(catalog_problem(shop + query + order_count), "catalog.yaml:4: with metrics, there is already a tool"));
}

TEST_CASE("hundreds of metrics make a small tool, and each can be found", "[metrics]") {
  std::string yaml = shop + "free_form_sql: false\nmetrics:\n";
  for (int i = 0; i < 500; ++i)
    yaml += fmt::format("  - {{name: measure_{0}, description: About topic{0}x., view: orders, sql: count(*)}}\n", i);
  Server server("", yaml);
  const service::Tool& tool = *server.service().find_tool("query_metrics");
  CHECK(tool.description.size() <= 1024);
  CHECK(mentions(tool.description, "measure_0, measure_1"));
  const std::string schema = service::input_schema(tool.parameters);
  CHECK(schema.size() < 4096);
  CHECK(Json::parse(schema)["properties"]["metrics"]["items"]["type"] == "string");
  expect_refusal(server, R"({"metrics": ["topic499x"]})", "measure_499");
  CHECK(ask(server, R"({"metrics": ["measure"]})").dump().size() < 2048);
}

TEST_CASE("describe_view gives a view's metrics, within a size", "[metrics]") {
  const Database db(script);
  std::string yaml = views + "  - {name: refund_rate, formula: refunded / sold}\n";
  for (int i = 0; i < 500; ++i) yaml += fmt::format("  - {{name: sky_{}, view: weather, sql: count(*)}}\n", i);
  Server server(db.url(), yaml);
  const auto described = [&](const char* name) { return server.call("describe_view", {{"name", name}}); };
  CHECK(described("sales")["metrics"] == Json::parse(R"js([
    {"name": "sold", "description": "What was invoiced.", "sql": "sum(total)", "time": "at"},
    {"name": "refund_rate", "formula": "refunded / sold"}])js"));
  CHECK_FALSE(described("towns").contains("metrics"));
  const Json weather = described("weather");
  CHECK(weather.dump().size() < 6000);
  CHECK(weather["more_metrics"].get<std::string>().starts_with(fmt::format("sky_{}, ", weather["metrics"].size())));
}

TEST_CASE("metrics take one round trip however long the pause, and find a new column", "[metrics]") {
  using namespace std::chrono_literals;
  base::MovableTime time;
  Database db(script);
  Proxy proxy(db);
  Server server(proxy.url(), views);
  const std::string request = R"({"metrics": ["sold", "refunded"], "by": ["staff.name"], "limit": 1})";
  CHECK(rows(server, request) == R"([["Ben",30,7]])");
  proxy.take_round_trips();
  time.advance(70s);
  CHECK(rows(server, request) == R"([["Ben",30,7]])");
  CHECK(proxy.take_round_trips() == 1);

  db.run("ALTER TABLE trade.staff ADD team int DEFAULT 5");
  time.advance(70s);
  CHECK(rows(server, R"({"metrics": ["sold"], "by": ["team"]})") == "[[5,70],[null,80]]");
}

TEST_CASE("the demo's metrics are those of the README", "[metrics]") {
  const Database db;
  Server server(db.url());
  const Json right = ask(server, R"({"metrics": ["revenue"], "where": "shipments.id IS NOT NULL"})");
  CHECK(right["rows"] == server.select(R"(
    SELECT currency, sum(total_cents) AS revenue FROM orders WHERE status <> 'CANCELLED'
    AND id IN (SELECT order_id FROM shipments) GROUP BY 1 ORDER BY 1)")["rows"]);
  REQUIRE(right["row_count"] == 2);
  for (const Json& row : right["rows"]) CHECK(mentions(source_file("README.md"), row["revenue"].dump()));
  CHECK_FALSE(ask(server, R"({"metrics": ["revenue_per_parcel", "buyers"], "by": ["month"]})").contains("warnings"));
}

TEST_CASE("search finds a view by its metrics", "[metrics]") {
  const Database db(script);
  Server server(db.url(), views + "  - {name: refund_rate, formula: refunded / sold}");
  const Json found = server.call("list_views", {{"search", "invoiced"}})["views"];
  REQUIRE(found.size() == 1);
  CHECK(found[0]["name"] == "trade.sales");
  CHECK(found[0]["matches"] == Json::array({"the metric sold"}));
  CHECK(server.call("list_views", {{"search", "refund rate"}})["views"].size() == 2);
}

TEST_CASE("among databases, the tool serves those that have metrics", "[metrics]") {
  const Database db(script);
  const auto further = [](const std::string& name) {
    return fmt::format("name: {0}\nconnection: {{url_env: {0}}}\n", name);
  };
  std::map<std::string, std::string> files{{"b", further("b") + "free_form_sql: false\n" + views},
                                           {"c", further("c") + shop + order_count}};
  const auto load = [&] {
    return settings::load(base::Yaml::parse("name: a\ndatabases: [b, c]\n" + shop, "a"),
                          {"", base::Environment({{"b", db.url()}, {"c", db.url()}})},
                          [&](const std::filesystem::path& path) { return base::Yaml::parse(files.at(path), path); });
  };
  service::Service service(load(), {});
  const auto call = [&](const std::string& arguments) {
    return Json::parse(service.call("query_metrics", Json::parse(arguments), {{.tenants = {{"c", "2"}}}}).json());
  };
  CHECK(call(R"({"metrics": ["sold"]})")["rows"][0][0] == 150);
  CHECK(call(R"({"metrics": ["sold"], "database": ""})")["rows"][0][0] == 150);
  CHECK(call(R"({"metrics": ["orders"], "database": "c"})")["rows"][0]["orders"] == 400);
  CHECK(call(R"({"metrics": ["orders"], "database": "a"})")["error"] == "INVALID_ARGUMENT");
  CHECK(service.call("run_select", {{"sql", "SELECT 1"}, {"database", "b"}}, {}).error() ==
        base::Code::invalid_argument);

  files["c"] = further("c") + shop + "queries: [{name: query_metrics, sql: SELECT 1}]";
  CHECK_THROWS_AS(load(), base::FileError);
}

}  // namespace
}  // namespace test::trade
