// An answer that rests on several queries, or on none.
#include "tests/agent/scripted_gateway.h"
#include "tests/support/catch.h"

namespace queries_test {

using namespace test;

namespace {

const std::string count_customers = "SELECT count(*) FROM customers";
const std::string sum_orders = "SELECT sum(total_cents) FROM orders";
const std::string fan_out = "SELECT sum(total_cents) FROM orders o JOIN shipments s ON s.order_id = o.id";
const std::string fan_out_stands = "Warning FAN_OUT in query 1: a join repeats rows";

Scripted plans(const std::string& sql) { return calls("run_select", {{"sql", sql}, {"explain", true}}); }

}  // namespace

TEST_CASE("a warning stands when its query is followed by another", "[agent]") {
  const std::string other =
      GENERATE(as<std::string>(), count_customers, "SELECT max(total_cents) FROM orders", "SELECT sum(id) FROM orders",
               "SELECT sum(total_cents) FROM (SELECT 1) t(total_cents)");
  CAPTURE(other);
  const Json answer = AgentShell({selects(fan_out), selects(other), says("That much.")}).ask("Sales?");
  CHECK(answer["sql"] == other);
  CHECK(answer["words"] == "That much.");
  CHECK(mentions(answer["explanation"], fan_out_stands));
  REQUIRE(answer["queries"].size() == 2);
  const Json& first = answer["queries"][0];
  CHECK(first["sql"] == fan_out);
  CHECK(first["rows"].size() == 1);
  CHECK(first["warnings"][0]["code"] == "FAN_OUT");
  CHECK(first["caveats"] == Json::array({"a join repeats rows, so a sum, count or average may be wrong."}));
  CHECK_FALSE(first.contains("replaced"));
}

TEST_CASE("a warning falls when the model asks for the same thing again", "[agent]") {
  const std::string mended =
      GENERATE(as<std::string>(), sum_orders, "SELECT currency, sum(total_cents) FROM orders GROUP BY 1",
               "WITH shipped AS (SELECT total_cents AS cents FROM orders WHERE id IN (SELECT order_id FROM shipments)) "
               "SELECT sum(cents) FROM shipped");
  CAPTURE(mended);
  const Json answer = AgentShell({selects(fan_out), selects(mended), says("That much.")}).ask("Sales?");
  CHECK(answer["queries"][0]["replaced"] == true);
  CHECK_FALSE(mentions(answer["explanation"], "FAN_OUT"));
}

TEST_CASE("a query is not replaced by one that failed, or that was sent with it", "[agent]") {
  const std::vector<Scripted> script =
      GENERATE(std::vector{selects(fan_out), selects(sum_orders + " WHERE nothing"), says("That much.")},
               std::vector{at_once({selects(fan_out), selects(sum_orders)}), says("That much.")});
  CHECK(mentions(AgentShell(script).ask("Sales?")["explanation"], fan_out_stands));
}

TEST_CASE("a query is not replaced while the words quote its number", "[agent]") {
  const std::string wrong = AgentShell({selects(fan_out), says(".")}).ask("Sales?")["rows"][0]["sum"].dump();
  const std::string in_euros = wrong.substr(0, wrong.size() - 5) + ',' + wrong.substr(wrong.size() - 5, 3) + '.' +
                               wrong.substr(wrong.size() - 2);
  const AgentShell shell({selects(fan_out), selects(sum_orders), says("Sales are " + in_euros + ".")});
  CHECK(mentions(shell.ask("Sales?")["explanation"], fan_out_stands));
}

TEST_CASE("good rows are kept when the last query or the gateway fails", "[agent]") {
  const auto ending = GENERATE(table<Scripted, std::string>(
      {{selects("SELECT nothing FROM orders"), "INVALID_QUERY"}, {Scripted{"{}", 404}, "MODEL_UNAVAILABLE"}}));
  const Json answer = AgentShell({selects(count_customers), std::get<0>(ending), says("Forty.")}).ask("How many?");
  CHECK(answer["error"] == std::get<1>(ending));
  CHECK(answer["queries"][0]["rows"][0]["count"] == 40);
}

TEST_CASE("a plan goes to the model, and is no query of the answer", "[agent]") {
  const AgentShell shell({plans(sum_orders), selects(count_customers), plans(sum_orders), says("Forty.")});
  const Finished finished = shell.run({"ask", "--json", "How many?"});
  const Json answer = Json::parse(finished.output);
  CHECK(answer["explanation"] == "Forty.");
  CHECK(answer["sql"] == count_customers);
  CHECK(answer["rows"][0]["count"] == 40);
  CHECK(answer["queries"].size() == 1);
  CHECK(mentions(shell.gateway.told(1), "PLAN_WITHHELD"));
  CHECK(mentions(finished.log, sum_orders + "\n· Only planned, and not run\n"));
}

TEST_CASE("a plan neither bears out the model's words nor replaces a query", "[agent]") {
  const Json unfounded = AgentShell({plans(count_customers), says("About 9000.")}).ask("How many?");
  CHECK(unfounded["declined"] == "no_query");
  CHECK_FALSE(mentions(unfounded.dump(), "9000"));

  const Json warned = AgentShell({selects(fan_out), plans(sum_orders), says("That much.")}).ask("Sales?");
  CHECK(mentions(warned["explanation"], "Warning FAN_OUT"));

  const Json blocked = AgentShell({plans("DELETE FROM orders"), says("Done.")}).ask("Clear the orders.");
  CHECK(blocked["error"] == "STATEMENT_BLOCKED");
  CHECK_FALSE(mentions(blocked.dump(), "Done."));
}

TEST_CASE("ask prints each query that the words may rest on", "[agent]") {
  const AgentShell shell(
      {selects(count_customers), selects("SELECT nothing"), selects("SELECT 7 AS n"), says("Both.")});
  CHECK(shell.run({"ask", "How many?"}).output ==
        "Both.\n\n-- query 1\n" + count_customers +
            "\n\ncount\n-----\n40\n(1 row)\n\nSELECT 7 AS n\n\nn\n-\n7\n(1 row)\n");
}

TEST_CASE("a question back is shown, and marked as not from the data", "[agent]") {
  const std::string question = GENERATE(as<std::string>(), "By order date or shipping date?",
                                        "Do you mean 2025 or 2026? Let me know.", "按下单日期还是发货日期？");
  const AgentShell shell({GENERATE(true, false) ? says(question) : declines("unclear", question)});
  const Json answer = shell.ask("Sales by month?");
  CHECK(answer["declined"] == "unclear");
  CHECK(answer["explanation"] == question + "\n\nThe model asks this back. It is not from the data.");
  CHECK(shell.gateway.requests().size() == 1);
}

TEST_CASE("a figure without a query is not shown for having a question beside it", "[agent]") {
  const std::string words = GENERATE(as<std::string>(), "There are 9000. Anything else?", "How many? 9000");
  const Json answer = AgentShell({says(words)}).ask("How many customers?");
  CHECK(answer["declined"] == "no_query");
  CHECK_FALSE(mentions(answer.dump(), "9000"));
}

}  // namespace queries_test
