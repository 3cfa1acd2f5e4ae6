#include <atomic>
#include <thread>

#include "tests/support/catch.h"
#include "tests/support/client.h"

namespace tenant_test {

using test::Json;

namespace {

constexpr const char* count_customers = "SELECT count(*) FROM customers";

}  // namespace

TEST_CASE("a caller sees its own tenant's rows, and without a tenant none") {
  test::Database db;
  test::Server server(db.url());
  CHECK(server.value(count_customers) == 40);
  server.tenant = "2";
  CHECK(server.value(count_customers) == 20);
  CHECK(server.call("run_select", {{"sql", count_customers}, {"tenant", "1"}})["error"] == "INVALID_ARGUMENT");

  server.tenant = "1', true); --";
  CHECK(server.outcome(count_customers) == "INVALID_QUERY");

  server.tenant = "";
  CHECK(server.outcome(count_customers) == "TENANT_REQUIRED");
  CHECK(server.outcome("SELECT 1") == "TENANT_REQUIRED");
  CHECK(server.call("describe_view", {{"name", "customers"}})["status"] == "ok");
}

TEST_CASE("with json_key, the setting is an object that no tenant's name can break out of") {
  test::Database db(R"(CREATE VIEW agent.claims AS SELECT current_setting('request.jwt.claims')::jsonb AS claims;
                       GRANT SELECT ON agent.claims TO agent_ro)");
  test::Server server(
      db.url(), "version: 1\ntenant: {setting: request.jwt.claims, json_key: sub}\nviews: [{name: agent.claims}]");
  for (const char* tenant : {"7", R"(a", "role": "admin\)"}) {
    server.tenant = tenant;
    CHECK(server.value("TABLE claims") == Json{{"sub", tenant}});
  }
}

TEST_CASE("on stdio the tenant comes from the environment") {
  test::Database db;
  const std::string catalog = test::source_file("catalog.yaml");
  CHECK(test::Client(db, catalog, {{{"TENANT_ID", "2"}}}).select(count_customers)["rows"][0]["count"] == 20);
  CHECK(test::Client(db, catalog, {{{"TENANT_ID", ""}}}).outcome(count_customers) == "TENANT_REQUIRED");
}

TEST_CASE("tenants that share connections never see each other's rows") {
  test::Database db;
  test::Server server(db.url());
  std::atomic<int> wrong = 0;
  const auto call_as = [&](const std::string& tenant, int customers) {
    for (int i = 0; i < 100; ++i) {
      const bool fails = i % 5 == 0;
      const service::Reply reply = server.service().call(
          "run_select", {{"sql", fails ? "SELECT 1 / (id - id) FROM customers" : count_customers}},
          {{.actor = "tester", .tenants = {{"", tenant}}}});
      if (fails ? !reply.error() : Json::parse(reply.json())["rows"][0]["count"] != customers) ++wrong;
    }
  };
  {
    std::vector<std::jthread> callers;
    for (int i = 0; i < 4; ++i) {
      callers.emplace_back(call_as, "1", 40);
      callers.emplace_back(call_as, "2", 20);
    }
  }
  CHECK(wrong == 0);
}

}  // namespace tenant_test
