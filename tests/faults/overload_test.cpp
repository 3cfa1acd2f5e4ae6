#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/gate.h"

namespace overload_test {

using test::Gate;
using test::gate_catalog;
using test::Json;

TEST_CASE("at the role's connection limit, calls queue on the connections that are open") {
  test::Database db("CREATE ROLE one_connection LOGIN CONNECTION LIMIT 1 IN ROLE agent_ro");
  Gate gate(db);
  test::Client client(db.folder(), db.url("one_connection"), gate_catalog());
  client.send_select(Gate::query);
  REQUIRE(gate.comes_to_hold(1));
  for (int i = 0; i < 7; ++i) client.send_select(Gate::query);
  REQUIRE(client.comes_to_log("too many connections"));

  gate.open();
  for (int i = 0; i < 8; ++i) CHECK(client.next_outcome() == "ok");
}

TEST_CASE("when others hold all the role's connections, a call is BUSY and its wait is warned of") {
  test::Database db("CREATE ROLE no_connection LOGIN CONNECTION LIMIT 0 IN ROLE agent_ro");
  test::Client client(db.folder(), db.url("no_connection"), gate_catalog("limits: {query_timeout_ms: 1500}"));
  CHECK(client.outcome("SELECT 1") == "BUSY");
  CHECK(client.comes_to_log("warning: long pool wait"));
  CHECK(client.audit_events(1).at(0)["pool_wait_ms"] >= 500);

  db.run("ALTER ROLE no_connection CONNECTION LIMIT 1");
  CHECK(client.outcome("SELECT 1") == "ok");
}

TEST_CASE("a full queue gives BUSY at once, and what was queued still runs") {
  test::Database db;
  Gate gate(db);
  test::Client client(db, gate_catalog());
  constexpr int room = 8 + 256;
  constexpr int excess = 20;
  for (int i = 0; i < room + excess; ++i) client.send_select(Gate::query);
  for (int i = 0; i < excess; ++i) CHECK(client.next_outcome() == "BUSY");
  CHECK(gate.comes_to_hold(4));
  CHECK(client.request("ping")["result"] == Json::object());
  CHECK(client.comes_to_log("warning: high error rate"));

  gate.open();
  int succeeded = 0;
  for (int i = 0; i < room; ++i) succeeded += client.next_outcome() == "ok" ? 1 : 0;
  CHECK(succeeded == room);
}

TEST_CASE("calls that need no connection are answered while every one is in use") {
  test::Database db;
  Gate gate(db);
  test::Client client(db, gate_catalog());
  for (int i = 0; i < 4; ++i) client.send_select(Gate::query);
  REQUIRE(gate.comes_to_hold(4));
  CHECK(client.call("list_views")["status"] == "ok");
  CHECK(client.outcome("DELETE FROM gate") == "STATEMENT_BLOCKED");
  client.close_output();
  CHECK(gate.comes_to_hold(0));
}

}  // namespace overload_test
