#include <csignal>

#include <set>
#include "tests/agent/scripted_gateway.h"
#include "tests/support/catch.h"
#include "tests/support/gate.h"

namespace gateway_test {

using namespace test;
using namespace std::chrono_literals;
using std::chrono::steady_clock;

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

TEST_CASE("a busy or failing gateway is tried again, after its Retry-After", "[agent]") {
  const AgentShell shell({{"{}", 429, {{"Retry-After", "1"}}},
                          {"{}", 503, {{"Retry-After", "Wed, 21 Oct 2015 07:28:00 GMT"}}},
                          selects(count_customers),
                          says("Forty.")});
  const auto start = steady_clock::now();
  const Finished finished = shell.run({"ask", "How many customers?"});
  CHECK(finished.status == 0);
  CHECK(steady_clock::now() - start >= 1s);
  CHECK(mentions(finished.log, "again in 0 ms"));
}

TEST_CASE("retries are bounded, and none is made that cannot help", "[agent]") {
  const auto failure = GENERATE(table<Scripted, std::size_t, std::string>(
      {{Scripted{"{}", 500}, 3, "Try again shortly"},
       {Scripted{"{}", 408}, 3, "Try again shortly"},
       {Scripted{R"({"error": {"code": 402, "message": "Insufficient credits"}})"}, 1, "credit"},
       {Scripted{R"({"error": "reasoning_content is wrong"})", 400}, 1, "in the log"},
       {Scripted{"{}", 429, {{"Retry-After", "3600"}}}, 1, "Try again in 3600 s"},
       {Scripted{R"({"error": {"message": "gemma does not support tools"}})", 400}, 1, "model.tool_calls"},
       {Scripted{"", 307, {{"Location", "/v1/chat"}}}, 1, "model.url"}}));
  const AgentShell shell({std::get<0>(failure)});
  const Json answer = shell.ask("How many customers?");
  CHECK(answer["error"] == "MODEL_UNAVAILABLE");
  CHECK(shell.gateway.requests().size() == std::get<1>(failure));
  CHECK(mentions(answer["hint"], std::get<2>(failure)));
}

TEST_CASE("the gateway's own words go to the log alone, without the key", "[agent]") {
  AgentShell shell({{R"({"error": "bad key sesame"})", 401}}, "api_key_env: MODEL_KEY");
  CHECK(mentions(shell.ask("How many customers?")["message"], "API key is not set"));
  shell.options.environment["MODEL_KEY"] = "${MODEL_KEY}";
  CHECK(mentions(shell.ask("How many customers?")["message"], "MODEL_KEY holds a placeholder"));
  shell.options.environment["MODEL_KEY"] = "sesame";
  const Finished finished = shell.run({"ask", "--json", "How many customers?"});
  CHECK(mentions(finished.log, "bad key [key]"));
  CHECK_FALSE(mentions(finished.output, "bad key"));
}

TEST_CASE("a key is sent without the line end of the file that it came from", "[agent]") {
  AgentShell shell({selects(count_customers), says("Forty.")}, "api_key_env: MODEL_KEY");
  shell.options.environment["MODEL_KEY"] = "sesame\r\n";
  CHECK(shell.ask("How many customers?")["explanation"] == "Forty.");
  CHECK(shell.gateway.requests().at(0).authorization == "Bearer sesame");
}

TEST_CASE("a key with a line break is not sent", "[agent]") {
  AgentShell shell({says("Hi.")}, "api_key_env: MODEL_KEY");
  shell.options.environment["MODEL_KEY"] = "sesame\r\nX-Other: 1";
  CHECK(shell.ask("How many customers?")["error"] == "MODEL_UNAVAILABLE");
  CHECK(shell.gateway.requests().empty());
}

TEST_CASE("plain HTTP never goes through a proxy", "[agent]") {
  AgentShell shell({selects(count_customers), says("Forty.")});
  shell.options.environment["http_proxy"] = "unknown-scheme://";
  shell.options.environment["no_proxy"] = "none";
  CHECK(shell.ask("How many customers?")["explanation"] == "Forty.");
}

TEST_CASE("one deadline ends a gateway that is silent or drips", "[agent]") {
  const AgentShell shell({{.pace = GENERATE(Scripted::Pace::silent, Scripted::Pace::dripping)}}, "timeout_ms: 300");
  const Json answer = shell.ask("How many customers?");
  CHECK(answer["error"] == "TIMEOUT");
  CHECK(mentions(answer["message"], "within 300 ms"));
}

TEST_CASE("the same deadline cancels a query", "[agent]") {
  AgentShell shell({selects(Gate::query)}, "timeout_ms: 1000", gate_catalog());
  Gate gate(shell.db);
  CHECK(shell.ask("Is it open?")["message"] == "No answer came within 1000 ms.");
  CHECK(gate.comes_to_hold(0));
}

TEST_CASE("Ctrl-C stops a question", "[agent]") {
  const AgentShell shell({{.pace = Scripted::Pace::silent}});
  Program program({"ask", "--json", "How many customers?"}, shell.options);
  REQUIRE(eventually([&] { return shell.gateway.requests().size() == 1; }));
  kill(program.pid(), SIGINT);
  CHECK(program.receive()["error"] == "CANCELLED");
  CHECK(program.exit_status() == 1);
}

}  // namespace gateway_test
