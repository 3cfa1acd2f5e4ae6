#include <csignal>
#include <thread>

#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/gate.h"
#include "tests/support/proxy.h"
#include "tests/support/sanitizers.h"

namespace client_faults_test {

using test::Gate;
using test::gate_catalog;

TEST_CASE("a signal or a closed stdout cancels what runs, and ends the program") {
  test::Database db;
  Gate gate(db);
  test::Client client(db, gate_catalog());
  for (int i = 0; i < 6; ++i) client.send_select(Gate::query);
  REQUIRE(gate.comes_to_hold(4));

  SECTION("SIGTERM") { kill(client.pid(), SIGTERM); }
  SECTION("SIGINT") { kill(client.pid(), SIGINT); }
  SECTION("closed stdout") { client.close_output(); }

  CHECK(client.exit_status() == 0);
  CHECK(gate.comes_to_hold(0));
  CHECK(client.audit_events(6).size() == 6);
}

TEST_CASE("the program ends with its parent") {
  test::Database db;
  Gate gate(db);
  test::Client shell(db, gate_catalog(), {.parent = {"/bin/sh", "-c", "\"$@\"; exit", "sh"}});
  shell.send_select(Gate::query);
  REQUIRE(gate.comes_to_hold(1));

  kill(shell.pid(), SIGKILL);
  CHECK(gate.comes_to_hold(0));
  CHECK(shell.rest_of_output().empty());
}

TEST_CASE("a silent database cannot keep the program from ending") {
  test::Database db;
  Gate gate(db);
  test::Proxy proxy(db);
  test::Client client(db.folder(), proxy.url(), gate_catalog());
  client.send_select(Gate::query);
  REQUIRE(gate.comes_to_hold(1));
  proxy.fall_silent();
  client.send_select("SELECT 1");

  kill(client.pid(), SIGTERM);
  CHECK(client.exit_status() == 0);
}

TEST_CASE("at the end of input, what is in flight is answered") {
  test::Database db;
  Gate gate(db);
  test::Client client(db, gate_catalog());
  client.send_select(Gate::query);
  client.close_input();
  REQUIRE(gate.comes_to_hold(1));

  gate.open();
  CHECK(client.next_outcome() == "ok");
  CHECK(client.exit_status() == 0);
}

TEST_CASE("a client that stops reading cannot make memory grow", "[memory]") {
  test::Database db;
  test::Client client(db, gate_catalog());
  // The replies come to 400 MB.
  for (int i = 0; i < 200; ++i) client.send_select("SELECT repeat('x', 2000) FROM generate_series(1, 500)");
  constexpr std::size_t workers = 8;
  REQUIRE(client.audit_events(workers).size() >= workers);
  std::this_thread::sleep_for(std::chrono::seconds(1));
  CHECK(client.audit_events(workers).size() <= workers + 1);
  if (!test::is_sanitized()) CHECK(client.peak_memory_mib() < 64);

  kill(client.pid(), SIGTERM);
  CHECK(client.exit_status() == 0);
}

TEST_CASE("a client that never reads stderr holds up no call, and learns later what was dropped") {
  test::Database db;
  test::Client client(db, gate_catalog(), {.reads_log = false});
  const std::string long_in_the_log = "SELECT 1 -- " + std::string(60'000, 'x');
  for (int i = 0; i < 60; ++i) REQUIRE(client.outcome(long_in_the_log) == "ok");

  SECTION("it reads at last") { CHECK(client.comes_to_log("lines while stderr was not read")); }
  SECTION("it leaves") {
    client.close_input();
    CHECK(client.exit_status() == 0);
  }
}

}  // namespace client_faults_test
