// What an action returns, and what the ledger gives back for it.

#include "tests/support/action_stage.h"
#include "tests/support/catch.h"

namespace stored_result_test {

using namespace test;

namespace {

// The table, its grants and a row, as version 0.1.0 made them. Users have these, so this text never changes.
std::string first_ledger(const std::string& role) {
  return R"(
DROP SCHEMA mcp_actions CASCADE;
CREATE SCHEMA mcp_actions;
CREATE TABLE mcp_actions.ledger (
  tenant text NOT NULL, actor text NOT NULL, action text NOT NULL, idempotency_key text NOT NULL,
  arguments jsonb NOT NULL, call_id uuid NOT NULL, result json, applied_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (tenant, actor, action, idempotency_key));
ALTER TABLE mcp_actions.ledger ENABLE ROW LEVEL SECURITY;
CREATE POLICY as_granted ON mcp_actions.ledger USING (true);
CREATE POLICY completed_once ON mcp_actions.ledger AS RESTRICTIVE FOR UPDATE USING (result IS NULL) WITH CHECK (true);
INSERT INTO mcp_actions.ledger VALUES ('1', 'ana', 'cancel_order', 'old', '{"order_id":"5","reason":"late"}',
  gen_random_uuid(), '{"truncated":true,"warnings":[{"code":"X"}],"result":1}');
GRANT USAGE ON SCHEMA mcp_actions TO )" +
         role + R"(;
GRANT SELECT, INSERT (tenant, actor, action, idempotency_key, arguments, call_id), UPDATE (result)
  ON mcp_actions.ledger TO )" +
         role;
}

std::string returning(const std::string& type, const std::string& query) {
  return "CREATE FUNCTION agent.other(bigint, text) RETURNS " + type + " LANGUAGE sql AS $$" + query + "$$";
}

}  // namespace

TEST_CASE("a result that a limit cut says so, on a replay too", "[actions]") {
  const auto [limit, type, query, value, code] =
      GENERATE(table<std::string, std::string, std::string, std::string, std::string>(
          {{"max_rows: 3", "SETOF int", "SELECT generate_series(1, 10)", "[1,2,3]", "TRUNCATED"},
           {"max_rows: 1", "SETOF int", "SELECT generate_series(1, 10)", "[1]", "TRUNCATED"},
           {"max_rows: 3", "SETOF int", "SELECT generate_series(1, 3)", "[1,2,3]", ""},
           {"max_cell_chars: 4", "text", "SELECT 'abcdefgh'", R"("abcd…")", "CELL_CLIPPED"}}));
  CAPTURE(limit, query);
  ActionStage stage(returning(type, query));
  stage.edit("agent.cancel_order", "agent.other");
  stage.edit(limit.starts_with("max_rows") ? "max_rows: 500" : "max_cell_chars: 2000", limit);
  const auto program = stage.start();
  for (const bool replayed : {false, true}) {
    Json result = act(*program);
    CHECK(result["replayed"] == replayed);
    CHECK(result["result"] == Json::parse(value));
    CHECK(result.contains("truncated") == !code.empty());
    CHECK(audit_trail(stage).back()["truncated"] == !code.empty());
    REQUIRE(result["warnings"].size() == (code.empty() ? 0 : 1));
    if (!code.empty()) CHECK(result["warnings"][0]["code"] == code);
  }
  const Json schema = program->request("tools/list")["result"]["tools"].back()["outputSchema"];
  for (const char* field : {"replayed", "truncated", "warnings"}) CHECK(schema["properties"].contains(field));
}

TEST_CASE("the whole reply to an action fits the limit on bytes", "[actions]") {
  ActionStage stage(
      returning("TABLE (a_long_name int, another_long_name int)", "SELECT n, n FROM generate_series(1, 50) n"));
  stage.edit("agent.cancel_order", "agent.other");
  stage.edit("row_format: objects", GENERATE("row_format: objects", "row_format: arrays"));
  stage.edit("response_size_limit_bytes: ", "response_size_limit_bytes: 512 # ");
  const auto program = stage.start();
  Json first = act(*program);
  CHECK(first.dump().size() <= 512);
  CHECK(first["truncated"] == true);
  CHECK(first["result"][0] == Json{{"a_long_name", 1}, {"another_long_name", 1}});
  CHECK(
      mentions(first["warnings"][0]["message"], "these " + std::to_string(first["result"].size()) + " (all that fit"));
  first["replayed"] = true;
  CHECK(act(*program) == first);
}

TEST_CASE("the first version's ledger works as it is", "[actions]") {
  ActionStage stage(returning("SETOF int", "SELECT generate_series(1, 10)"));
  stage.edit("agent.cancel_order", "agent.other");
  stage.edit("max_rows: 500", "max_rows: 3");
  Program::Options options = stage.prepare();
  options.environment["MCP_ACTOR"] = "ana";
  stage.db.run(first_ledger(stage.role));
  Program program({"--allow-actions"}, options);

  // That function's own value looks like a result that was cut, and is none.
  const Json stored = Json::parse(stage.db.value("SELECT result FROM mcp_actions.ledger"));
  CHECK(tool_result(modern(program, cancellation(5, "old"))) ==
        Json{{"status", "ok"}, {"replayed", true}, {"result", stored}});

  const auto ask = [&] { return modern(program, cancellation())["result"]["requestState"]; };
  const Json declined = ask();
  for (const Json& response : {Json{{"action", "decline"}}, yes}) {
    CHECK(tool_result(modern(program, cancellation(), declined, response))["error"] == "NOT_CONFIRMED");
  }
  CHECK(tool_result(modern(program, cancellation(), ask(), yes))["truncated"] == true);
  CHECK(tool_result(modern(program, cancellation()))["truncated"] == true);
}

}  // namespace stored_result_test
