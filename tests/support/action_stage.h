#pragma once

#include <functional>
#include <sstream>

#include "server/admin/grants/grants.h"
#include "server/database/connection/connect.h"
#include "tests/support/program.h"

namespace test {

// The demo with its action, the role for it and the ledger. Order 5 is open, and is tenant 1's.
class ActionStage {
 public:
  explicit ActionStage(const std::string& script = "") : db(script) {}

  void edit(const std::string& from, const std::string& to) { yaml.replace(yaml.find(from), from.size(), to); }

  // Applies the grants, and writes the catalog.
  Program::Options prepare() {
    db.run(
        admin::action_grants_for(*database::connect({db.url("postgres")}), catalog_from(yaml), role, "agent_ro").sql());
    write_file(db.folder() / "catalog.yaml", yaml);
    Environment environment{{"DATABASE_URL", db.url()}, {"ACTIONS_DATABASE_URL", db.url(role)}, {"TENANT_ID", "1"}};
    environment["ACTIONS_STATE_KEY"] = state_key;
    return {environment, db.folder()};
  }

  // The real program, with a legacy client that can ask.
  std::unique_ptr<Program> start(const Json& capabilities = {{"elicitation", Json::object()}}) {
    auto program = std::make_unique<Program>(std::vector<std::string>{"--allow-actions"}, prepare());
    program->request("initialize", {{"protocolVersion", "2025-11-25"}, {"capabilities", capabilities}});
    return program;
  }

  // The order's status, and the ledger's rows.
  std::string state(int order = 5) {
    return db.value("SELECT status || ' ' || (SELECT count(*) FROM mcp_actions.ledger) FROM shop.orders WHERE id = " +
                    std::to_string(order));
  }

  Database db;
  std::string role = "writer_of_" + db.name();
  std::string state_key;  // With one, the programs are replicas.
  std::string yaml = source_file("catalog.yaml") + "audit: {file: audit.jsonl}\n";
};

inline Json cancellation(int order = 5, const std::string& key = "k", const std::string& reason = "late") {
  return {{"name", "cancel_order"}, {"arguments", {{"order_id", order}, {"reason", reason}, {"idempotency_key", key}}}};
}

inline const Json yes{{"action", "accept"}, {"content", {{"approve", true}}}};

// Sends the call, and returns what comes back: the question, if there is one.
inline Json propose(Program& program, const Json& call = cancellation()) {
  program.send("tools/call", call);
  return program.receive();
}

inline void answer(Program& program, const Json& question, const Json& result = yes) {
  program.write(Json{{"jsonrpc", "2.0"}, {"id", question.at("id")}, {"result", result}}.dump() + '\n');
}

// The result or error object, after answering the question if there is one.
inline Json act(Program& program, const Json& call = cancellation(), const Json& result = yes) {
  const Json first = propose(program, call);
  if (!first.contains("method")) return tool_result(first);
  answer(program, first, result);
  return tool_result(program.receive());
}

// One request of the modern era, and its reply.
inline Json modern(Program& program, Json call, const Json& state = {}, const Json& response = {}) {
  call["_meta"] = {{"io.modelcontextprotocol/protocolVersion", "2026-07-28"},
                   {"io.modelcontextprotocol/clientCapabilities", {{"elicitation", Json::object()}}}};
  if (!state.is_null()) call["requestState"] = state;
  if (!response.is_null()) call["inputResponses"] = {{"approval", response}};
  program.send("tools/call", call);
  return program.receive();
}

inline std::vector<Json> audit_trail(const ActionStage& stage) {
  std::vector<Json> events;
  std::istringstream lines(read_file(stage.db.folder() / "audit.jsonl"));
  for (std::string line; std::getline(lines, line);) events.push_back(Json::parse(line));
  return events;
}

}  // namespace test
