// What `grants --action-role` allows, and what `check` finds.

#include "server/database/connection/failure.h"
#include "tests/admin/choice.h"
#include "tests/support/action_stage.h"
#include "tests/support/catch.h"

namespace action_role_test {

using namespace test;

TEST_CASE("the role for actions can do nothing else, and the reader cannot act", "[actions]") {
  ActionStage stage;
  CHECK(act(*stage.start())["result"] == "CANCELLED");
  const auto state_of = [&](const std::string& role, const std::string& sql) -> std::string {
    try {
      database::connect({stage.db.url(role)})
          ->run_script("BEGIN READ WRITE; SET app.tenant_id = 1; " + sql + "; COMMIT");
      return "done";
    } catch (const database::SqlFailure& failure) {
      return failure.sqlstate;
    }
  };
  for (const char* sql :
       {"UPDATE agent.orders SET status = 'OPEN'", "TABLE agent.customers", "DELETE FROM mcp_actions.ledger",
        "UPDATE mcp_actions.ledger SET actor = ''", "SELECT FROM agent.orders FOR UPDATE"}) {
    CHECK(state_of(stage.role, sql) == "42501");
  }
  CHECK(state_of(stage.role, "UPDATE mcp_actions.ledger SET result = '1'") == "done");
  CHECK(stage.db.value("SELECT result FROM mcp_actions.ledger") == R"("CANCELLED")");
  CHECK(state_of("agent_ro", "SELECT agent.cancel_order(7, '')") == "42501");

  stage.db.run("ALTER ROLE " + stage.role + " BYPASSRLS");
  CHECK(act(*stage.start(), cancellation(7, "other"))["error"] == "UNSAFE_SETUP");
}

TEST_CASE("check proves the role for actions", "[actions]") {
  ActionStage stage;
  const Program::Options options = stage.prepare();
  const auto findings = [&] { return Json::parse(run({"check", "--json"}, options).output).at("findings"); };
  REQUIRE(findings() == Json::array());

  const std::string to_role = " TO " + stage.role;
  const std::string from_role = " FROM " + stage.role;
  for (const auto& [harm, code] : std::vector<std::pair<std::string, std::string>>{
           {"GRANT EXECUTE ON FUNCTION agent.cancel_order TO PUBLIC", "ACTION_REACHABLE"},
           {"GRANT UPDATE ON agent.orders" + to_role, "WRITE_PRIVILEGE"},
           {"GRANT SELECT ON agent.customers" + to_role, "READS_MORE"},
           {"REVOKE EXECUTE ON FUNCTION agent.cancel_order" + from_role, "ACTION_SETUP"},
           {"ALTER FUNCTION agent.cancel_order RESET search_path", "DEFINER_FUNCTION"}}) {
    CAPTURE(harm);
    stage.db.run(harm);
    const Json found = findings();
    REQUIRE(found.size() == 1);
    CHECK(found[0]["code"] == code);
    stage.db.run(found[0].contains("sql") ? found[0]["sql"].get<std::string>() : sql_of_choice(found[0]["message"]));
    CHECK(findings() == Json::array());
  }
  for (const auto& [harm, words] : std::vector<std::pair<std::string, std::string>>{
           {"GRANT DELETE ON mcp_actions.ledger" + to_role, "has DELETE"},
           {"DROP TABLE mcp_actions.ledger", "The ledger"},
           {"ALTER POLICY own_tenant ON shop.orders TO agent_ro", "No policy on shop.orders"},
           {"DROP FUNCTION agent.cancel_order", "No one function"}}) {
    stage.db.run(harm);
    CHECK(mentions(findings().dump(), words));
  }
  stage.edit("{status}", "{state}");
  write_file(stage.db.folder() / "catalog.yaml", stage.yaml);
  CHECK(mentions(findings().dump(), "names state, which its preview lacks"));
}

TEST_CASE("an action that would return what is kept back is refused before anyone is asked", "[actions]") {
  const auto [type, is_served] = GENERATE(table<std::string, bool>({{"shop.orders", false},
                                                                    {"SETOF people", false},
                                                                    {"TABLE (n int, rows people[])", false},
                                                                    {"change", false},
                                                                    {"ungranted", false},
                                                                    {"copied", false},
                                                                    {"agent.orders", true},
                                                                    {"TABLE (id int, status text)", true}}));
  ActionStage stage(R"(CREATE TABLE people (id int, password text); GRANT SELECT (id) ON people TO agent_ro;
    CREATE TABLE ungranted (LIKE people); GRANT SELECT (id) ON ungranted TO agent_ro;
    CREATE VIEW copied AS TABLE people; GRANT SELECT ON copied TO agent_ro;
    CREATE TYPE change AS (old people); DROP FUNCTION agent.cancel_order;
    CREATE FUNCTION agent.cancel_order(bigint, text) RETURNS )" +
                    type + R"( LANGUAGE plpgsql AS 'BEGIN RAISE ''called''; END';
    REVOKE EXECUTE ON FUNCTION agent.cancel_order FROM PUBLIC)");
  stage.edit("\nviews:\n",
             "\nviews:\n  - {name: public.people, hide: [password], bypasses_rls: true}\n"
             "  - {name: public.ungranted, bypasses_rls: true}\n  - {name: public.copied, bypasses_rls: true}\n");
  CAPTURE(type);
  const Json first = propose(*stage.start());
  CHECK(first.contains("method") == is_served);
  CHECK(mentions(run({"check"}, stage.prepare()).output, "would return whole rows") != is_served);
  if (is_served) return;
  CHECK(tool_result(first)["error"] == "UNSAFE_SETUP");
  stage.yaml += "check: {accept: [{code: RULES_BYPASSED, subject: cancel_order, reason: Meant.}]}\n";
  CHECK(act(*stage.start())["message"] == "called");
}

TEST_CASE("an action whose two roles see different rows is refused before anyone is asked", "[actions]") {
  const bool has_its_copy = GENERATE(false, true);
  ActionStage stage;
  const Program::Options options = stage.prepare();
  const auto restrict = [&](const std::string& name, const std::string& role) {
    stage.db.run("CREATE POLICY " + name + " ON shop.orders AS RESTRICTIVE TO " + role + " USING (id NOT IN (-1, -2))");
  };
  restrict("a", "agent_ro");
  if (has_its_copy) restrict("its_copy", stage.role);
  const Json first = propose(*stage.start());
  CHECK(first.contains("method") == has_its_copy);
  CHECK(mentions(run({"check"}, options).output, "may find other rows") != has_its_copy);
  if (!has_its_copy) CHECK(tool_result(first)["error"] == "UNSAFE_SETUP");
}

TEST_CASE("so is one whose policies ask who the role is", "[actions]") {
  const std::string test = GENERATE("current_user <> 'agent_ro'", "pg_has_role('pg_monitor', 'member')");
  ActionStage stage("CREATE POLICY a ON shop.orders AS RESTRICTIVE USING (id > 0 OR " + test + ')');
  CHECK(mentions(tool_result(propose(*stage.start())).dump(), "may find other rows"));
}

TEST_CASE("grants prints both roles, and can be applied twice", "[actions]") {
  ActionStage stage;
  stage.yaml += R"(action_connection: {ledger: '"My :role".log'})";
  write_file(stage.db.folder() / "catalog.yaml", stage.yaml);
  Program::Options options{{{"DATABASE_URL", stage.db.url("postgres")}, {"TENANT_ID", "1"}}, stage.db.folder()};
  const std::string reader = "reader_of_" + stage.db.name();
  const std::string sql = run({"grants", "--role", reader, "--action-role", stage.role}, options).output;
  stage.db.run(sql + sql);
  options.environment["DATABASE_URL"] = stage.db.url(reader);
  options.environment["ACTIONS_DATABASE_URL"] = stage.db.url(stage.role);
  CHECK(Json::parse(run({"check", "--json"}, options).output)["findings"] == Json::array());
  CHECK(run({"grants", "--role", reader, "--action-role", reader}, options).status == 2);
}

TEST_CASE("a mistake in an action is named when the catalog loads", "[actions]") {
  const auto problem = [](const std::string& from, const std::string& to) {
    std::string yaml = source_file("catalog.yaml");
    return catalog_problem(yaml.replace(yaml.rfind(from), from.size(), to));
  };
  CHECK(mentions(problem("name: cancel_order", "name: find_customer"), "already a tool"));
  CHECK(mentions(problem("name: reason", "name: idempotency_key"), "do not list it"));
  CHECK(mentions(problem("name: reason", "name: tenant_id"), "choose the tenant"));
  CHECK(mentions(problem("id = $1", "id = $3"), "uses $3"));
  CHECK(mentions(problem("id = $1", "id = $1 FOR UPDATE"), "STATEMENT_BLOCKED"));
  CHECK(mentions(problem("{status}", "{status"), "in braces"));
  CHECK(mentions(problem("agent.cancel_order", "cancel_order"), "add the schema"));
  CHECK(mentions(problem("actions:", "allow: {functions: [agent.cancel_order]}\nactions:"), "cannot be under allow"));
}

}  // namespace action_role_test
