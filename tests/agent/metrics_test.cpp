#include "tests/agent/scripted_gateway.h"
#include "tests/support/catch.h"

namespace test::agent_metrics_test {
namespace {

const Json revenue{{"metrics", Json::array({"revenue"})}};

TEST_CASE("ask answers with a metric, and shows the SQL that was written for it", "[agent]") {
  const bool has_tool_calls = GENERATE(true, false);
  const Scripted call = has_tool_calls ? calls("query_metrics", revenue) : says("CALL query_metrics " + revenue.dump());
  const AgentShell shell({call, says("Mostly euros.")}, has_tool_calls ? "" : "tool_calls: false");
  const Json answer = shell.ask("What is our revenue?");
  CHECK(answer["query"] == "query_metrics");
  CHECK(answer["arguments"] == revenue);
  CHECK(answer["rows"][0] == Json{{"currency", "EUR"}, {"revenue", 11719245}});
  CHECK(answer["sql"] == shell.audit_events().back()["sql"]);
  const std::string sent = shell.gateway.requests().front().body.dump();
  CHECK(mentions(sent, "For a number that query_metrics defines"));
  CHECK(mentions(sent, "Totals of the orders that were not cancelled"));
}

TEST_CASE("eval scores an answer that comes from a metric", "[agent]") {
  const AgentShell shell({calls("query_metrics", revenue), says("So."), calls("query_metrics", revenue), says("So.")});
  write_file(shell.db.folder() / "golden.yaml", R"yaml(version: 1
questions:
  - {question: Revenue, sql: "SELECT currency, sum(total_cents) FROM orders WHERE status <> 'CANCELLED' GROUP BY 1"}
  - {question: All orders, sql: "SELECT currency, sum(total_cents) FROM orders GROUP BY 1"})yaml");
  const Json questions = Json::parse(shell.run({"eval", "golden.yaml", "--json"}).output)["questions"];
  CHECK(questions[0]["passed"] == true);
  CHECK(questions[1]["problem"] == "The answer has other rows");
}

}  // namespace
}  // namespace test::agent_metrics_test
