#include "protocol/mcp/subscriptions.h"

#include "tests/protocol/piped_server.h"
#include "tests/support/catch.h"

namespace protocol::testing::subscriptions_test {
namespace {

const json tools_only = {{"toolsListChanged", true}};

json listen(const json& id, const json& wanted) {
  return modern(request(id, "subscriptions/listen", {{"notifications", wanted}}));
}

json under(const json& id) { return {{"_meta", {{"io.modelcontextprotocol/subscriptionId", id}}}}; }

json notification(const std::string& name, const json& params = json::object()) {
  return {{"jsonrpc", "2.0"}, {"method", "notifications/" + name}, {"params", params}};
}

TEST_CASE("A legacy client is told of changes once the handshake is over", "[protocol]") {
  PipedServer server;
  server.send(notification("initialized"));
  server.initialize();
  server.features.list_changes().announce();
  CHECK(server.answers_ping());

  server.send(notification("initialized"));
  server.send(cancellation(nullptr));
  REQUIRE(server.answers_ping());
  server.features.list_changes().announce();
  CHECK(server.reply() == notification("tools/list_changed"));
  CHECK(server.reply() == notification("resources/list_changed"));
  CHECK(server.ends_with_no_more_replies());
}

TEST_CASE("A subscription gets what it asked for and we have, until it is cancelled", "[protocol]") {
  PipedServer server;
  json honoured = under(1);
  honoured["notifications"] = tools_only;
  CHECK(server.ask(listen(1, R"({"toolsListChanged": true, "resourcesListChanged": false, "promptsListChanged": true,
    "resourceSubscriptions": ["view://good"]})"_json)) == notification("subscriptions/acknowledged", honoured));
  server.features.list_changes().announce();
  CHECK(server.reply() == notification("tools/list_changed", under(1)));

  server.send(cancellation(1));
  server.ask(listen("1", {{"resourcesListChanged", true}}));
  server.features.list_changes().announce();
  CHECK(server.reply() == notification("resources/list_changed", under("1")));
  CHECK(server.answers_ping());
}

TEST_CASE("The end of input completes a subscription", "[protocol]") {
  PipedServer server;
  server.ask(listen(7, tools_only));
  server.input.close_writing();
  json result = under(7);
  result["resultType"] = "complete";
  CHECK(server.reply() == json{{"jsonrpc", "2.0"}, {"id", 7}, {"result", result}});
  CHECK(server.reply() == notification("cancelled", {{"requestId", 7}}));
  CHECK(server.ends_with_no_more_replies());
}

TEST_CASE("A subscription must be modern, well formed, and one of few", "[protocol]") {
  PipedServer server({.workers = 1});
  server.initialize();
  CHECK(code_of(server.ask(request(1, "subscriptions/listen", {{"notifications", tools_only}}))) == -32601);
  CHECK(code_of(server.ask(listen(1, nullptr))) == -32602);
  CHECK(code_of(server.ask(listen(1, {{"toolsListChanged", "yes"}}))) == -32602);
  for (std::size_t id = 0; id < max_subscriptions; ++id) REQUIRE(code_of(server.ask(listen(id, tools_only))) == 0);
  CHECK(code_of(server.ask(listen("one more", tools_only))) == -32600);
  CHECK(code_of(server.ask(tool_call(0, "echo"))) == -32600);
  CHECK(server.ask(tool_call("no thread is taken", "echo")).contains("result"));
}

}  // namespace
}  // namespace protocol::testing::subscriptions_test
