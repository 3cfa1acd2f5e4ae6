#include <csignal>

#include "tests/agent/scripted_gateway.h"
#include "tests/support/catch.h"
#include "tests/support/gate.h"

namespace gateway_faults_test {

using namespace test;
using namespace std::chrono_literals;
using std::chrono::steady_clock;

namespace {

const std::string count_customers = "SELECT count(*) FROM customers";

}  // namespace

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

}  // namespace gateway_faults_test
