// What becomes of a question between its asking and its answer.

#include "server/actions/pending_approvals.h"

#include <csignal>

#include "base/clock.h"
#include "tests/support/action_stage.h"
#include "tests/support/catch.h"

namespace pending_approvals_test {

using namespace test;

namespace {

constexpr int cap = 32;
const Json no{{"action", "decline"}};

Json ask(Program& program, const Json& call = cancellation()) {
  return modern(program, call).at("result").at("requestState");
}

Json numbered(int number) { return cancellation(5, std::to_string(number)); }

}  // namespace

TEST_CASE("unanswered questions stop at the cap, and other calls are served", "[actions]") {
  ActionStage stage;
  const auto program = stage.start();
  const bool is_modern = GENERATE(false, true);
  const auto put = [&](int number) {
    return is_modern ? modern(*program, numbered(number)) : propose(*program, numbered(number));
  };
  const auto is_question = [](const Json& message) { return mentions(message.dump(), "elicitation/create"); };
  const Json first = put(0);
  for (int i = 1; i < cap; ++i) REQUIRE(is_question(put(i)));
  CHECK(tool_result(put(cap))["error"] == "BUSY");
  CHECK(program->select("SELECT 1")["status"] == "ok");

  if (!is_modern) answer(*program, first, no);
  const Json refused =
      is_modern ? modern(*program, numbered(0), first["result"]["requestState"], no) : program->receive();
  CHECK(tool_result(refused)["error"] == "NOT_CONFIRMED");
  CHECK(is_question(put(cap)));

  kill(program->pid(), SIGHUP);
  REQUIRE(eventually([&] { return mentions(program->log(), "reloaded the catalog"); }));
  CHECK(tool_result(program->request("tools/call", numbered(cap + 1)))["error"] == "BUSY");
}

TEST_CASE("all actors share a cap too, and an expired question makes room", "[actions]") {
  base::MovableTime time;
  actions::PendingApprovals questions;
  const auto now = base::Clock::now();
  const auto add = [&](const std::string& call, const std::string& actor, int hours = 2) {
    return questions.add(call, {{.actor = actor}, now + std::chrono::hours(hours)});
  };
  for (int i = 0; i < 63; ++i) REQUIRE(add(std::to_string(i), i < cap ? "ana" : "ben"));
  CHECK(!add("another", "ana"));
  CHECK(add("first to expire", "eva", 1));
  CHECK(!add("last", "eva"));
  time.advance(std::chrono::minutes(61));
  CHECK(add("last", "eva"));
  CHECK(!add("another", "eva"));
  CHECK(add("last", "eva"));
}

TEST_CASE("a question that another replica settled stops counting", "[actions]") {
  ActionStage stage;
  stage.state_key = std::string(32, 'k');
  const auto asker = stage.start();
  const auto other = stage.start();
  std::vector<Json> states(cap);
  for (int i = 0; i < cap; ++i) states[static_cast<std::size_t>(i)] = ask(*asker, numbered(i));
  CHECK(tool_result(modern(*other, numbered(0), states[0], no))["error"] == "NOT_CONFIRMED");
  CHECK(tool_result(modern(*other, numbered(1), states[1], yes))["result"] == "CANCELLED");
  CHECK(ask(*asker, numbered(cap)).is_string());
  CHECK(ask(*asker, numbered(cap + 1)).is_string());
  CHECK(tool_result(modern(*asker, numbered(cap + 2)))["error"] == "BUSY");
}

TEST_CASE("a no is final for its state, at every replica, and a new question can still get a yes", "[actions]") {
  ActionStage stage;
  stage.state_key = std::string(32, 'k');
  const auto program = stage.start();
  const Json state = ask(*program);
  const Json renewed = modern(*program, cancellation(), state)["result"]["requestState"];
  const Json refusal = GENERATE(as<const char*>(), "decline", "cancel", "accept");
  CHECK(tool_result(modern(*program, cancellation(), state, {{"action", refusal}}))["error"] == "NOT_CONFIRMED");

  const auto replica = stage.start();
  for (Program* server : {program.get(), replica.get()}) {
    for (const Json& again : {state, renewed}) {
      const Json result = tool_result(modern(*server, cancellation(), again, yes));
      CHECK(result.at("error") == "NOT_CONFIRMED");
      CHECK(mentions(result.at("message"), "already answered"));
    }
  }
  CHECK(tool_result(modern(*program, cancellation(), state))["error"] == "NOT_CONFIRMED");
  CHECK(stage.state() == "OPEN 1");
  CHECK(stage.db.value("SELECT action FROM mcp_actions.ledger") == "declined cancel_order");
  CHECK(tool_result(modern(*replica, cancellation(), ask(*program), yes))["result"] == "CANCELLED");
}

}  // namespace pending_approvals_test
