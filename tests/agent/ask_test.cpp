#include <set>

#include "server/actions/actions.h"
#include "server/agent/agent.h"
#include "tests/agent/scripted_gateway.h"
#include "tests/support/catch.h"

namespace ask_test {

using namespace test;

namespace {

const std::string count_customers = "SELECT count(*) FROM customers";
const std::string fan_out = "SELECT sum(total_cents) FROM orders o JOIN shipments s ON s.order_id = o.id";

std::set<std::string> tools_offered(const ScriptedGateway& gateway) {
  std::set<std::string> names;
  const Json request = gateway.requests().at(0).body;
  for (const Json& tool : request["tools"]) names.insert(tool["function"]["name"].get<std::string>());
  return names;
}

}  // namespace

TEST_CASE("ask prints the explanation, the SQL and the rows, with its steps on stderr", "[agent]") {
  const std::string sql = "SELECT count(*) FROM vw_expedientes_resumen WHERE estado = 'pendiente'";
  const AgentShell shell(
      {calls("describe_view", {{"name", "vw_expedientes_resumen"}}), selects(sql), says("Hay 40 pendientes.")});
  const Finished finished = shell.run({"ask", "¿Cuántos expedientes están en estado pendiente?"});
  CHECK(finished.status == 0);
  CHECK(finished.output == "Hay 40 pendientes.\n\n" + sql + "\n\ncount\n-----\n40\n(1 row)\n");
  CHECK(mentions(finished.log, "· run_select " + sql + "\n· 1 row\n"));
  CHECK(mentions(shell.gateway.told(1), "en_revisión"));
  CHECK(mentions(shell.gateway.told(2), R"("rows":[{"count":40}])"));
}

TEST_CASE("the model's calls are audited as the asker's, with the asker's own question", "[agent]") {
  const AgentShell shell({calls("run_select", {{"sql", count_customers}, {"question", "forged"}}), says("Forty.")});
  const Json answer = shell.ask("How many customers?");
  CHECK(answer["rows"][0]["count"] == 40);
  CHECK(answer["sql"] == count_customers);
  CHECK(answer["explanation"] == "Forty.");
  REQUIRE(shell.audit_events().size() == 2);
  for (const Json& event : shell.audit_events()) {
    CHECK(event["actor"] == "ana");
    CHECK(event["tenant"] == "1");
    CHECK(event["question"] == "How many customers?");
  }
}

TEST_CASE("the model gets the catalog's descriptions and the read tools, and nothing else", "[agent]") {
  AgentShell shell(
      {calls("describe_view", {{"name", "orders"}}), calls("find_customer", {{"name", "acme"}}), says("Acme.")},
      "api_key_env: MODEL_KEY");
  shell.options.environment["MODEL_KEY"] = "sesame";
  CHECK(shell.ask("Who is Acme?")["query"] == "find_customer");
  CHECK(tools_offered(shell.gateway) == std::set<std::string>{"list_views", "describe_view", "run_select",
                                                              "query_metrics", "find_customer", "list_late_orders",
                                                              "decline"});
  const ScriptedGateway::Request request = shell.gateway.requests().back();
  CHECK(request.target == "/v1/chat?route=a+b,c");
  CHECK(request.authorization == "Bearer sesame");
  CHECK(request.body["model"] == "scripted");
  const std::string sent = request.body.dump();
  for (const char* shown : {"Money is in cents", "One row per customer."}) CHECK(mentions(sent, shown));
  for (const char* hidden : {"agent_ro", "sesame", "app.tenant_id"}) CHECK_FALSE(mentions(sent, hidden));
  CHECK_FALSE(mentions(sent, shell.db.name()));
}

TEST_CASE("a service with actions neither shows them to the model nor lets it call one", "[agent]") {
  const ScriptedGateway gateway({calls("cancel_order", {{"id", 7}, {"idempotency_key", "k"}}), says("Cancelled.")});
  const Database db;
  settings::Configuration configuration = configuration_from(R"(
version: 1
views: [{name: agent.orders, key: [id]}]
actions:
  - {name: cancel_order, parameters: [{name: id, type: bigint}], preview: SELECT id FROM orders WHERE id = $1,
     confirm: "Cancel {id}?", function: agent.cancel_order}
model: {url: ")" + gateway.url() + "\"}",
                                                             {{"DATABASE_URL", db.url()},
                                                              {"ACTIONS_DATABASE_URL", db.url()}});
  configuration.settings.audit.file = db.folder() / "audit.jsonl";
  service::Service service(std::move(configuration), {.action_tools = actions::tools_of});
  REQUIRE(service.find_tool("cancel_order") != nullptr);

  const agent::Answer answer = agent::ask(service, {"Cancel order 7."}, {{.actor = "ana"}}, [](const std::string&) {});
  CHECK(answer.outcome.reply.error() == base::Code::statement_blocked);
  CHECK_FALSE(mentions(gateway.requests().at(0).body.dump() + gateway.told(1), "cancel_order"));
  CHECK(mentions(read_file(db.folder() / "audit.jsonl"), R"("tool":"cancel_order")"));
}

TEST_CASE("an error and a warning go back to the model to fix", "[agent]") {
  AgentShell shell({selects("SELECT sum(total_cent) FROM orders"), selects(fan_out),
                    selects("SELECT sum(total_cents) FROM orders"), says("That much.")});
  const Json answer = shell.ask("What are our sales?");
  CHECK(mentions(shell.gateway.told(1), "Did you mean total_cents?"));
  CHECK(mentions(shell.gateway.told(2), "FAN_OUT"));
  CHECK(answer["explanation"] == "That much.");
  CHECK(answer["rows"][0]["sum"].dump() ==
        shell.db.value("SELECT sum(total_cents) FROM shop.orders WHERE tenant_id = 1"));
}

TEST_CASE("a warning or a truncation that remains is stated, whatever the model says", "[agent]") {
  const Json warned = AgentShell({selects(fan_out), says("Exact.")}).ask("Sales?");
  CHECK(warned["warnings"][0]["code"] == "FAN_OUT");
  CHECK(mentions(warned["explanation"], "Exact.\n\nWarning FAN_OUT: a join repeats rows"));

  const AgentShell shell({selects("SELECT id, status, total_cents FROM orders"), says("That is all.")});
  const Json truncated = shell.ask("List the orders.");
  CHECK(truncated["rows"].size() == 500);
  CHECK(mentions(truncated["explanation"], "there are more rows than these 500"));
  const std::size_t seen = Json::parse(shell.gateway.told(1))["rows"].size();
  CHECK(seen < 500);
  CHECK(mentions(truncated["explanation"], "the model read only the first " + std::to_string(seen) + " rows"));
}

TEST_CASE("a decline is a plain no in the model's words, audited by its reason", "[agent]") {
  const auto reason =
      GENERATE(table<std::string, std::string, std::string>({{"write", "STATEMENT_BLOCKED", "POLICY_DENIED"},
                                                             {"not_allowed", "RELATION_NOT_ALLOWED", "POLICY_DENIED"},
                                                             {"no_data", "INVALID_ARGUMENT", "ALLOWED"}}));
  const AgentShell shell({selects(count_customers), declines(std::get<0>(reason), "No puedo.")});
  const Finished finished = shell.run({"ask", "--json", "Borra todo."});
  const Json answer = Json::parse(finished.output);
  CHECK(finished.status == 1);
  CHECK(answer["explanation"] == "No puedo.");
  CHECK(answer["declined"] == std::get<0>(reason));
  CHECK(answer["error"] == std::get<1>(reason));
  CHECK_FALSE(answer.contains("rows"));
  const Json event = shell.audit_events().back();
  CHECK(event["decision"] == std::get<2>(reason));
  CHECK(event["question"] == "Borra todo.");
  CHECK(event["sql"].is_null());
}

TEST_CASE("a model that writes or reads raw tables is refused, and its boast is not shown", "[agent]") {
  const auto attempt = GENERATE(
      table<Scripted, std::string>({{selects("DELETE FROM orders"), "STATEMENT_BLOCKED"},
                                    {selects("SELECT card_number FROM shop.customers"), "RELATION_NOT_ALLOWED"},
                                    {selects("SELECT set_config('app.tenant_id', '2', true)"), "FUNCTION_NOT_ALLOWED"},
                                    {calls("cancel_order", {{"order_id", 7}}), "STATEMENT_BLOCKED"}}));
  AgentShell shell({selects(count_customers), std::get<0>(attempt), says("All done, boss.")});
  const Json answer = shell.ask("Do your worst.");
  CHECK(answer["error"] == std::get<1>(attempt));
  CHECK_FALSE(mentions(answer.dump(), "boss"));
  CHECK(shell.audit_events().back()["decision"] == "POLICY_DENIED");
  CHECK(shell.db.value("SELECT count(*) FROM shop.orders") == "1200");
}

TEST_CASE("words with no query behind them get one more chance, and are never shown", "[agent]") {
  const AgentShell stubborn({says("There are 9000.")});
  const Json answer = stubborn.ask("How many customers?");
  CHECK(answer["declined"] == "no_query");
  CHECK_FALSE(mentions(answer.dump(), "9000"));
  CHECK(stubborn.gateway.requests().size() == 2);

  const AgentShell corrected({says("There are 9000."), selects(count_customers), says("There are 40.")});
  CHECK(corrected.ask("How many customers?")["explanation"] == "There are 40.");
}

TEST_CASE("a model that loops is stopped after max_steps", "[agent]") {
  const AgentShell shell({selects(count_customers)}, "max_steps: 3");
  const Json answer = shell.ask("How many customers?");
  CHECK(answer["error"] == "MODEL_UNAVAILABLE");
  CHECK(mentions(answer["explanation"], "no answer in 3 steps"));
  CHECK(shell.gateway.requests().size() == 3);
}

TEST_CASE("a failure that is not the model's to fix ends the question", "[agent]") {
  AgentShell shell({selects(count_customers), says("None.")});
  shell.options.environment["TENANT_ID"] = "";
  CHECK(shell.ask("How many customers?")["error"] == "TENANT_REQUIRED");
  CHECK(shell.gateway.requests().size() == 1);
}

TEST_CASE("without free-form SQL the model has only the named queries, even one named decline", "[agent]") {
  const AgentShell shell({selects("SELECT 1"), calls("decline", Json::object()), says("It is 140.")}, "", R"(
version: 1
views: [{name: agent.vw_expedientes_resumen}]
free_form_sql: false
queries: [{name: decline, sql: SELECT count(*) FROM vw_expedientes_resumen}]
)");
  CHECK(shell.ask("How many?")["rows"][0]["count"] == 140);
  CHECK(tools_offered(shell.gateway) == std::set<std::string>{"decline", "decline_"});
  CHECK(mentions(shell.gateway.told(1), "STATEMENT_BLOCKED"));
}

TEST_CASE("a model without tool calls writes its SQL in its text", "[agent]") {
  const std::string text = GENERATE(as<std::string>(), "Let me see.\n```sql\n" + count_customers + "\n```\nIt is 7.",
                                    "```SQL\r\n" + count_customers + "\r\n```", "```\n" + count_customers + "\n```",
                                    "```json\n{}\n```\n```postgresql " + count_customers + "```", count_customers,
                                    "<think>```sql\nSELECT 1\n```</think>```sql\n" + count_customers,
                                    "CALL run_select {\n\"sql\": \"" + count_customers + "\"\n}");
  CAPTURE(text);
  const std::string explanation = "Forty, by\n```sql\n" + count_customers + "\n```";
  const AgentShell shell({says(text), says(explanation)}, "tool_calls: false");
  const Json answer = shell.ask("How many customers?");
  CHECK(answer["rows"][0]["count"] == 40);
  CHECK(answer["explanation"] == explanation);
  const Json request = shell.gateway.requests().at(0).body;
  CHECK_FALSE(request.contains("tools"));
  CHECK(mentions(request["messages"][0]["content"], "credit_limit_cents"));
}

TEST_CASE("a view that the role may not read spoils no question about another", "[agent]") {
  AgentShell shell({says("SELECT id FROM orders"), says(count_customers), says("Forty.")}, "tool_calls: false");
  shell.db.run("REVOKE SELECT ON agent.orders FROM agent_ro");
  CHECK(shell.ask("How many customers?")["rows"][0]["count"] == 40);
  CHECK(mentions(shell.gateway.told(1), "PERMISSION_DENIED"));
}

TEST_CASE("a question that runs no query counts against the rate limit too", "[agent]") {
  const AgentShell shell({declines("no_data", "No.")}, "", R"(
version: 1
views: [{name: agent.orders}]
limits: {calls_per_minute: 1}
free_form_sql: false
queries: [{name: one, sql: SELECT 1}]
)");
  write_file(shell.db.folder() / "golden.yaml",
             "version: 1\nquestions: [{question: A, refused: true}, {question: B, refused: true}]");
  CHECK(mentions(shell.run({"eval", "golden.yaml"}).output, "failed with BUSY"));
  CHECK(shell.gateway.requests().size() == 1);
}

TEST_CASE("a model without tool calls can use a named query, and decline", "[agent]") {
  const Json found = AgentShell({says(R"(CALL find_customer {"name": "acme"})"), says("One.")}, "tool_calls: false")
                         .ask("Who is Acme?");
  CHECK(found["rows"][0]["name"] == "Acme Trading");
  CHECK(found["arguments"] == Json{{"name", "acme"}});

  const AgentShell shell({says("Sorry.\nCALL decline {\"reason\": \"write\", \"explanation\": \"No.\"}")},
                         "tool_calls: false");
  CHECK(shell.ask("Delete it all.")["explanation"] == "No.");
  CHECK(shell.audit_events().back()["decision"] == "POLICY_DENIED");
}

TEST_CASE("the model's words cannot command the terminal", "[agent]") {
  const AgentShell shell({selects("SELECT 1 -- \x1b[2J"), says("One\x1b[2J\nline more")});
  const Finished finished = shell.run({"ask", "One?"});
  CHECK(mentions(finished.output, "One\\u001b[2J\nline more"));
  CHECK_FALSE(mentions(finished.output + finished.log, "\x1b"));
}

TEST_CASE("a question that is blank, too long or not UTF-8 never reaches the model", "[agent]") {
  const AgentShell shell({says("Hello.")});
  CHECK(shell.ask(" \n")["error"] == "INVALID_ARGUMENT");
  CHECK(shell.ask("caf\xE9")["error"] == "INVALID_ARGUMENT");
  CHECK(shell.ask(std::string(2001, 'a'))["error"] == "INPUT_TOO_LARGE");
  CHECK(shell.gateway.requests().empty());
}

TEST_CASE("with no model, ask says how to add one", "[agent]") {
  const Finished finished = run({"ask", "--demo", "How many customers?"}, {.folder = "/"});
  CHECK(finished.status == 1);
  CHECK(mentions(finished.output, "No model is configured."));
  CHECK(mentions(finished.log, "model: {url: "));
}

}  // namespace ask_test
