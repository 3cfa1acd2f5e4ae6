#include "tests/support/catch.h"
#include "tests/support/client.h"

namespace malformed_calls_test {

using test::Json;

namespace {

const std::string catalog = "version: 1\nviews: [{name: agent.orders}]";
const Json modern_meta{{"io.modelcontextprotocol/protocolVersion", "2026-07-28"},
                       {"io.modelcontextprotocol/clientCapabilities", Json::object()}};

// A good call, with `patch` merged into it.
Json call_with(const char* patch, bool is_modern = false) {
  Json call = Json::parse(R"({"jsonrpc": "2.0", "id": "a", "method": "tools/call",
                              "params": {"name": "run_select", "arguments": {"sql": "SELECT 1"}}})");
  if (is_modern) call["params"]["_meta"] = modern_meta;
  call.merge_patch(Json::parse(patch));
  return call;
}

// All that the trail holds once `lines` have been served.
std::vector<Json> events_of(test::Client& client, const std::string& lines) {
  client.write(lines + '\n');
  client.close_input();
  CHECK(!test::mentions(client.rest_of_output(), "\"result\""));
  REQUIRE(client.exit_status() == 0);
  return client.audit_events(0);
}

}  // namespace

TEST_CASE("a malformed call leaves one event, in either era", "[audit]") {
  test::Database db;
  const std::vector<std::pair<const char*, const char*>> cases{
      {R"({"jsonrpc": "1.0"})", "run_select"},
      {R"({"id": 1.5})", "run_select"},
      {R"({"id": null})", "run_select"},
      {R"({"params": null})", "tools/call"},
      {R"({"params": [1]})", "tools/call"},
      {R"({"params": {"name": null}})", "tools/call"},
      {R"({"params": {"name": 7}})", "tools/call"},
      {R"({"params": {"name": "unknown"}})", "unknown"},
      {R"({"params": {"arguments": "SELECT 1"}})", "run_select"},
      {R"({"params": {"_meta": {"io.modelcontextprotocol/protocolVersion": 1}}})", "run_select"},
      {R"({"params": {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}})", "run_select"},
      {R"({"params": {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28",
                                "io.modelcontextprotocol/clientCapabilities": null}}})",
       "run_select"},
      {R"({"method": "resources/read"})", "resources/read"},
      {R"({"method": "resources/read", "params": {"uri": 7}})", "resources/read"}};
  for (const bool is_modern : {false, true}) {
    for (const auto& [patch, tool] : cases) {
      CAPTURE(is_modern, patch);
      test::Client client(db, catalog);
      const std::vector<Json> events = events_of(client, call_with(patch, is_modern).dump());
      REQUIRE(events.size() == 1);
      CHECK(events[0]["tool"] == tool);
      CHECK(events[0]["error"] == "INVALID_ARGUMENT");
    }
  }
}

TEST_CASE("a malformed call's event shows what was tried, within the usual limit", "[audit]") {
  test::Database db;
  test::Client client(db, catalog);
  SECTION("its statement") {
    CHECK(events_of(client, call_with(R"({"jsonrpc": null})").dump()).at(0)["sql"] == "SELECT 1");
  }
  SECTION("arguments that are no object") {
    const Json event = events_of(client, call_with(R"({"params": {"arguments": [1]}})").dump()).at(0);
    CHECK(event["arguments"] == Json::parse(R"({"arguments": [1]})"));
  }
  SECTION("huge arguments") {
    Json call = call_with("{}");
    call["params"]["arguments"] = std::string(1 << 20, 'x');
    CHECK(events_of(client, call.dump()).at(0).dump().size() < 100'000);
  }
}

TEST_CASE("calls are audited in what is refused whole, and other messages are not", "[audit]") {
  test::Database db;
  const std::string call = call_with("{}").dump();
  const std::string deep = R"({"params":)" + std::string(100, '[') + std::string(100, ']');
  const std::vector<std::pair<std::string, std::size_t>> cases{
      {call.substr(0, call.size() - 1), 1},
      {deep + R"(,"method":"tools/call"})", 1},
      {"{\"method\":\"resources/read\",\"params\":\"\xFF\"}", 1},
      {'[' + call + R"(,{"method":"ping"},)" + call + ']', 2},
      {"nonsense", 0},
      {R"({"jsonrpc":"2.0","id":1,"method":"tools/list","params":1})", 0}};
  for (const auto& [line, count] : cases) {
    CAPTURE(line);
    test::Client client(db, catalog);
    CHECK(events_of(client, line).size() == count);
  }
}

TEST_CASE("reading an unlisted resource leaves one event, in either era", "[audit]") {
  test::Database db;
  for (const bool is_modern : {false, true}) {
    test::Client client(db, catalog);
    const char* read = R"({"method": "resources/read", "params": {"uri": "catalog://views/public/secrets"}})";
    const std::vector<Json> events = events_of(client, call_with(read, is_modern).dump());
    REQUIRE(events.size() == 1);
    CHECK(events[0]["decision"] == "POLICY_DENIED");
    CHECK(events[0]["error"] == "RELATION_NOT_ALLOWED");
    CHECK(events[0]["arguments"]["uri"] == "catalog://views/public/secrets");
  }
}

}  // namespace malformed_calls_test
