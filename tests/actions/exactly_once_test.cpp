// An approved action is applied once or not at all, with its ledger row, whatever else happens.

#include <csignal>

#include "tests/support/action_stage.h"
#include "tests/support/catch.h"
#include "tests/support/gate.h"

namespace exactly_once_test {

using namespace test;

namespace {

// Holds the action's transaction at one step, until the gate opens.
std::string hold(const std::string& trigger) {
  return "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS "
         "'BEGIN PERFORM " +
         Gate::wait + "; RETURN NEW; END'; CREATE " + trigger + " FOR EACH ROW EXECUTE FUNCTION public.hold()";
}

constexpr const char* at_claim = "TRIGGER hold AFTER INSERT ON mcp_actions.ledger";
constexpr const char* in_function = "TRIGGER hold AFTER UPDATE ON shop.orders";
constexpr const char* at_completion = "TRIGGER hold AFTER UPDATE ON mcp_actions.ledger";
constexpr const char* at_commit = "CONSTRAINT TRIGGER hold AFTER UPDATE ON shop.orders INITIALLY DEFERRED";

}  // namespace

TEST_CASE("a retry replays without asking, and other arguments conflict", "[actions]") {
  ActionStage stage;
  CHECK(act(*stage.start())["replayed"] == false);
  stage.db.run("UPDATE shop.orders SET status = 'OPEN' WHERE id = 5");
  const auto program = stage.start(Json::object());
  Json retry = cancellation();
  retry["arguments"]["order_id"] = "5";
  CHECK(act(*program, retry) == Json{{"status", "ok"}, {"replayed", true}, {"result", "CANCELLED"}});
  CHECK(act(*program, cancellation(7))["error"] == "IDEMPOTENCY_CONFLICT");
  CHECK(act(*program, cancellation(7, ""))["error"] == "INVALID_ARGUMENT");
  CHECK(stage.state() == "OPEN 1");
}

TEST_CASE("twenty concurrent retries from two processes write once", "[actions]") {
  ActionStage stage;
  const std::array programs{stage.start(), stage.start()};
  std::vector<Json> questions;
  for (std::size_t i = 0; i < 20; ++i) questions.push_back(propose(*programs[i % 2]));
  for (std::size_t i = 0; i < 20; ++i) answer(*programs[i % 2], questions[i]);
  int applied = 0;
  for (std::size_t i = 0; i < 20; ++i) {
    const Json result = tool_result(programs[i % 2]->receive());
    REQUIRE(result.value("result", result.dump()) == "CANCELLED");
    applied += result["replayed"] == false ? 1 : 0;
  }
  CHECK(applied == 1);
  CHECK(stage.state() == "CANCELLED 1");
}

TEST_CASE("a row that changes before or during the write is left alone", "[actions]") {
  ActionStage stage;
  const auto program = stage.start();
  const Json question = propose(*program);
  const auto rival = database::connect({stage.db.url("postgres")});
  rival->run_script("BEGIN; UPDATE shop.orders SET total_cents = 1 WHERE id = 5");
  const bool commits_first = GENERATE(true, false);
  if (commits_first) rival->run_script("COMMIT");
  answer(*program, question);
  if (!commits_first) {
    REQUIRE(stage.db.comes_to("SELECT count(*) FROM pg_locks WHERE NOT granted", "1"));
    rival->run_script("COMMIT");
  }
  CHECK(tool_result(program->receive())["error"] == "ROW_CHANGED");
  CHECK(stage.state() == "OPEN 0");
}

TEST_CASE("killed at any step, the write and its ledger row are both there or both absent", "[actions]") {
  ActionStage stage;
  const auto program = stage.start();
  const std::string step = GENERATE(at_claim, in_function, at_completion, at_commit);
  const bool kills_server = GENERATE(true, false);
  CAPTURE(step, kills_server);
  stage.db.run(hold(step));
  Gate gate(stage.db);
  answer(*program, propose(*program));
  REQUIRE(gate.comes_to_hold(1));
  if (kills_server) {
    kill(program->pid(), SIGKILL);
  } else {
    stage.db.run(
        "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = "
        "current_database()");
    CHECK(tool_result(program->receive())["error"] == (step == at_commit ? "OUTCOME_UNKNOWN" : "DATABASE_UNAVAILABLE"));
  }
  gate.open();
  REQUIRE(
      stage.db.comes_to("SELECT count(xact_start) FROM pg_stat_activity WHERE usename = '" + stage.role + "'", "0"));
  const bool has_committed = kills_server && step == at_commit;
  CHECK(stage.state() == (has_committed ? "CANCELLED 1" : "OPEN 0"));
  CHECK(act(*stage.start())["replayed"] == has_committed);
  CHECK(stage.state() == "CANCELLED 1");

  std::vector<Json> applied = audit_trail(stage);
  std::erase_if(applied, [](const Json& event) { return event["event"] != "action.applied"; });
  REQUIRE(applied.size() == 1);
  CHECK(applied[0]["call_id"] == stage.db.value("SELECT call_id FROM mcp_actions.ledger"));
  CHECK(applied[0].value("replayed", false) == has_committed);
}

TEST_CASE("a function's own RAISE reaches the model, and PostgreSQL's words do not", "[actions]") {
  ActionStage stage("ALTER TABLE shop.orders ADD CONSTRAINT hidden_rule CHECK (cancel_reason <> 'no')");
  const auto program = stage.start();
  const Json raised = act(*program, cancellation(1));
  CHECK(raised["error"] == "ACTION_FAILED");
  CHECK(raised["message"] == "Only an open order can be cancelled.");
  CHECK(act(*program, cancellation(5, "k", "no"))["message"] == "The action's function failed (SQLSTATE 23514).");
  CHECK(stage.state() == "OPEN 0");
}

TEST_CASE("a function may return nothing, a value, a row or several", "[actions]") {
  const auto [definition, result] = GENERATE(table<std::string, std::string>(
      {{"void LANGUAGE sql AS ''", "null"},
       {"numeric RETURN 1.50", R"("1.50")"},
       {"TABLE (a int, b jsonb) LANGUAGE sql AS $$SELECT 1, '[2]'::jsonb$$", R"({"a":1,"b":[2]})"},
       {"SETOF int LANGUAGE sql AS 'VALUES (1), (2)'", "[1,2]"}}));
  ActionStage stage("CREATE FUNCTION agent.other(bigint, varchar) RETURNS " + definition);
  stage.edit("agent.cancel_order", "agent.other");
  const auto program = stage.start();
  CHECK(act(*program).at("result") == Json::parse(result));
  CHECK(act(*program).at("result") == Json::parse(result));
}

}  // namespace exactly_once_test
