// What every call goes through: its arguments are read, and its audit event is written.

#include <regex>

#include "tests/support/catch.h"
#include "tests/support/client.h"

namespace calls_test {

using test::Json;
using test::mentions;

TEST_CASE("a bad argument is named, and null or empty means absent") {
  test::Database db;
  test::Server server(db.url());
  for (const char* arguments :
       {R"({})", R"({"sql": null})", R"({"sql": 1})", R"({"sql": ["SELECT 1"]})", R"({"query": "SELECT 1"})"}) {
    CAPTURE(arguments);
    const Json error = server.call("run_select", Json::parse(arguments));
    CHECK(error["error"] == "INVALID_ARGUMENT");
    CHECK(mentions(error.dump(), "sql"));
  }
  CHECK(server.call("run_select", {{"sql", "SELECT 1"}, {"question", nullptr}})["status"] == "ok");
  CHECK(server.call("list_views", {{"search", ""}, {"cursor", nullptr}}) == server.call("list_views"));
  CHECK(server.outcome(std::string("SELECT 1\0; DELETE FROM orders", 29)) != "ok");
  CHECK(server.outcome("SELECT 1" + std::string(65536 - 8, ' ')) == "ok");
  CHECK(server.outcome("SELECT 1" + std::string(65536 - 7, ' ')) == "INPUT_TOO_LARGE");
  CHECK(server.call("list_views", {{"search", std::string(100'000, 'x')}})["error"] == "INPUT_TOO_LARGE");
}

TEST_CASE("an audit event says who asked what, and holds no value of the result") {
  test::Database db;
  test::Client client(db, test::source_file("catalog.yaml"), {{{"TENANT_ID", "1"}, {"MCP_ACTOR", "ana"}}});
  const std::string sql = "SELECT name\nFROM customers WHERE id = 1";
  CHECK(client.call("run_select", {{"sql", sql}, {"question", "Who is first?"}})["rows"][0]["name"] == "Acme Trading");

  Json event = client.audit_events(1).at(0);
  CHECK(!mentions(client.log(), "Acme"));
  CHECK(std::regex_match(event["time"].get<std::string>(), std::regex(R"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z)")));
  CHECK(mentions(event["client"], "tests"));
  CHECK(event["cost"] > 0);
  CHECK(event["duration_ms"] >= event["pool_wait_ms"]);
  for (const char* varying : {"time", "client", "cost", "duration_ms", "pool_wait_ms", "call_id", "fingerprint"}) {
    CAPTURE(varying);
    CHECK(!event[varying].is_null());
    event.erase(varying);
  }
  CHECK(event == Json{{"version", 1},
                      {"event", "mcp.call"},
                      {"tool", "run_select"},
                      {"actor", "ana"},
                      {"tenant", "1"},
                      {"sql", sql},
                      {"arguments", nullptr},
                      {"question", "Who is first?"},
                      {"views", Json::array({"agent.customers"})},
                      {"decision", "ALLOWED"},
                      {"error", nullptr},
                      {"row_count", 1},
                      {"truncated", false}});
}

TEST_CASE("every call has one audit event, which tells a guard's refusal from a failure") {
  test::Database db;
  test::Server server(db.url());
  struct Case {
    const char* sql;
    const char* error;
    const char* decision;
  };
  std::size_t calls = 0;
  for (const Case& expected : {
           Case{"SELECT FROM FROM", "SYNTAX_ERROR", "POLICY_DENIED"},
           Case{"DELETE FROM orders", "STATEMENT_BLOCKED", "POLICY_DENIED"},
           Case{"TABLE shop.orders", "RELATION_NOT_ALLOWED", "POLICY_DENIED"},
           Case{"SELECT pg_sleep(1)", "FUNCTION_NOT_ALLOWED", "POLICY_DENIED"},
           Case{"SELECT count(*) FROM generate_series(1, 2000000000)", "COST_EXCEEDED", "POLICY_DENIED"},
           Case{"SELECT name::integer FROM customers", "INVALID_QUERY", "ALLOWED"},
       }) {
    server.select(expected.sql);
    const std::vector<Json> events = server.audit_events();
    REQUIRE(events.size() == ++calls);
    CHECK(events.back()["sql"] == expected.sql);
    CHECK(events.back()["error"] == expected.error);
    CHECK(events.back()["decision"] == expected.decision);
    CHECK(!mentions(events.back().dump(), "Trading"));
  }

  server.call("describe_view", {{"name", "orders"}});
  CHECK(server.audit_events().back()["arguments"] == Json{{"name", "orders"}});
}

TEST_CASE("statements that differ only in their constants share a fingerprint") {
  test::Database db;
  test::Server server(db.url());
  for (const char* sql : {"SELECT id FROM orders WHERE id = 1", "select id from orders where id=2", "TABLE orders"}) {
    server.select(sql);
  }
  const std::vector<Json> events = server.audit_events();
  CHECK(events[0]["fingerprint"] == events[1]["fingerprint"]);
  CHECK(events[0]["fingerprint"] != events[2]["fingerprint"]);
  CHECK(events[0]["call_id"] != events[1]["call_id"]);
  CHECK(events[2]["truncated"] == true);
}

TEST_CASE("a result that cannot be audited is withheld") {
  struct BrokenSink : audit::Sink {
    void write(const std::string&) override { throw std::runtime_error("the disk is full"); }
  };
  service::Service service(test::configuration_from(test::source_file("catalog.yaml")), {},
                           std::make_unique<BrokenSink>());
  const service::Reply reply = service.call("list_views", Json::object(), {{.actor = "tester"}});
  CHECK(reply.error() == base::Code::audit_unavailable);
  CHECK(!mentions(reply.json(), "agent.orders"));
}

}  // namespace calls_test
