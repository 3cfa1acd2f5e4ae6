#include <set>

#include "tests/agent/scripted_gateway.h"
#include "tests/support/catch.h"

namespace gateway_test {

using namespace test;

namespace {

const std::string count_customers = "SELECT count(*) FROM customers";

Scripted with_calls(const Json& tool_calls) { return completion({{"content", nullptr}, {"tool_calls", tool_calls}}); }

}  // namespace

TEST_CASE("tool calls are read in each shape that gateways send", "[agent]") {
  const Json arguments{{"sql", count_customers}};
  const Json flat{{"name", "run_select"}, {"arguments", arguments.dump()}};
  const Json decoded{{"id", ""}, {"function", {{"name", "run_select"}, {"arguments", arguments}}}};
  const Json bare{{"function", {{"name", "list_views"}, {"arguments", ""}}}};
  const Json parts =
      Json::array({{{"type", "text"}, {"text", "Hm.</think> For"}}, {{"type", "text"}, {"text", "ty."}}});
  for (const Json& tool_calls : {Json::array({flat}), Json::array({decoded}), Json::array({bare, flat})}) {
    CAPTURE(tool_calls);
    const AgentShell shell({with_calls(tool_calls), completion({{"content", parts}, {"tool_calls", nullptr}})});
    const Json answer = shell.ask("How many customers?");
    CHECK(answer["rows"][0]["count"] == 40);
    CHECK(answer["explanation"] == "Forty.");
    const std::vector<Json> events = shell.audit_events();
    CHECK(events.size() == tool_calls.size() + 1);
    for (const Json& event : events) CHECK(event.at("error").is_null());
  }
}

TEST_CASE("bad arguments, and empty or cut-off replies, go back to the model", "[agent]") {
  const Json cut_call{{"function", {{"name", "run_select"}, {"arguments", R"({"sql": "SELECT 1"})"}}}};
  const AgentShell shell({calls("run_select", R"({"sql": "SELECT)"), calls("run_select", std::string(100'000, '[')),
                          with_calls(Json::array({7})), says("<think>On and on"),
                          completion({{"tool_calls", Json::array({cut_call})}}, "length"), selects(count_customers),
                          completion({{"content", "There are 4"}}, "length"), says("There are 40.")});
  CHECK(shell.ask("How many customers?")["explanation"] == "There are 40.");
  CHECK(mentions(shell.gateway.told(1), "not one JSON object"));
  CHECK(mentions(shell.gateway.told(2), "not one JSON object"));
  CHECK(mentions(shell.gateway.told(3), "The tools are list_views"));
  for (const std::size_t request : {4U, 5U, 7U}) CHECK(mentions(shell.gateway.told(request), "empty or cut off"));
  std::set<Json> statements;
  for (const Json& event : shell.audit_events()) statements.insert(event.at("sql"));
  CHECK(statements.contains(count_customers));
  CHECK(!statements.contains("SELECT 1"));
}

TEST_CASE("words are taken only from a normal finish", "[agent]") {
  const Json reason = GENERATE(as<Json>(), "length", "model_length", "abort", nullptr, "insufficient_system_resource");
  const Json choice{{"message", {{"content", "There are 4"}}}, {"finish_reason", reason}};
  const AgentShell shell({selects(count_customers), {Json{{"choices", Json::array({choice})}}.dump()}, says("40.")});
  CHECK(shell.ask("How many customers?")["explanation"] == "40.");
}

TEST_CASE("a refusal ends the question, and its fragment is not shown", "[agent]") {
  const Scripted refusal = GENERATE(completion({{"content", "There are 4"}}, "content_filter"),
                                    completion({{"content", "There are 4"}}, "refusal"),
                                    completion({{"content", nullptr}, {"refusal", "I cannot help."}}),
                                    Scripted{R"({"choices": [{"finish_reason": "content_filter: OTHER"}]})"});
  const AgentShell shell({selects(count_customers), refusal});
  const Json answer = shell.ask("How many customers?");
  CHECK(answer["declined"] == "refused");
  CHECK(answer["explanation"] == "The model or its provider refused this question.");
  CHECK(shell.gateway.requests().size() == 2);
}

TEST_CASE("every call of a reply gets a result, even one that is not run", "[agent]") {
  const AgentShell shell({at_once(std::vector(9, selects(count_customers))), says("Forty.")});
  CHECK(shell.ask("How many customers?")["queries"].size() == 8);
  CHECK(mentions(shell.gateway.told(1), "Not run"));
}

TEST_CASE("a body that is no completion is the gateway's failure", "[agent]") {
  const std::string body = GENERATE(as<std::string>(), "", "<html>", R"({"choices": []})", R"({"choices": [7]})",
                                    R"({"choices": [{"message": {"content": "Hi)", std::string(500'000, '['),
                                    std::string(2 << 20, ' ') + says("Hi.").body);
  const AgentShell shell({{body}});
  CHECK(shell.ask("How many customers?")["error"] == "MODEL_UNAVAILABLE");
  CHECK(shell.gateway.requests().size() == 1);
  CHECK(shell.audit_events().back()["error"] == "MODEL_UNAVAILABLE");
  CHECK(shell.audit_events().back()["decision"] == "ALLOWED");
}

}  // namespace gateway_test
