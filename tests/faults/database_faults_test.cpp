// In each, the caller gets a clear error, no backend is left running, and the next call works.

#include <future>
#include "base/clock.h"
#include "server/database/connection/connect.h"
#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/gate.h"
#include "tests/support/proxy.h"

namespace database_faults_test {

using namespace std::chrono_literals;
using test::Gate;
using test::gate_catalog;

namespace {

const std::string impatient_catalog = gate_catalog("limits: {query_timeout_ms: 1500}");

// Far longer than a test may take, so only moved time reaches it.
constexpr std::chrono::minutes long_limit{10};
const std::string patient_catalog = gate_catalog("limits: {query_timeout_ms: 600000}");

}  // namespace

TEST_CASE("the backend is killed mid-query") {
  test::Database db;
  Gate gate(db);
  test::Client client(db, gate_catalog());
  client.send_select(Gate::query);
  REQUIRE(gate.comes_to_hold(1));

  db.run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE wait_event = 'advisory'");
  CHECK(client.next_outcome() == "DATABASE_UNAVAILABLE");
  CHECK(gate.comes_to_hold(0));
  CHECK(client.outcome("SELECT 1") == "ok");
}

TEST_CASE("the database restarts under load") {
  demo::PrivateCluster cluster;
  test::Client client(cluster.folder(), cluster.url(), gate_catalog());
  constexpr int calls = 100;
  const auto send_load = [&] {
    for (int i = 0; i < calls; ++i) client.send_select("SELECT count(*) FROM generate_series(1, 20000)");
  };
  std::map<std::string, int> outcomes;
  const auto receive = [&](int count) {
    for (int i = 0; i < count; ++i) ++outcomes[client.next_outcome()];
  };

  send_load();
  receive(10);
  cluster.stop();
  receive(calls - 10);
  CHECK(client.outcome("SELECT 1") == "DATABASE_UNAVAILABLE");
  send_load();
  cluster.start();
  receive(calls);
  CHECK(outcomes["ok"] + outcomes["DATABASE_UNAVAILABLE"] == 2 * calls);
  CHECK(client.outcome("SELECT 1") == "ok");

  // With the pool full of idle connections, a restart costs no call.
  send_load();
  receive(calls);
  cluster.stop();
  cluster.start();
  outcomes.clear();
  send_load();
  receive(calls);
  CHECK(outcomes["ok"] == calls);
  const auto owner = database::connect({cluster.url()});
  CHECK(test::eventually([&] {
    return owner->query("SELECT 1 FROM pg_stat_activity WHERE backend_type = 'client backend' AND state <> 'idle'")
               .size() == 1;
  }));
}

TEST_CASE("the database accepts a connection and stays silent") {
  test::Database db;
  test::Proxy proxy(db);
  proxy.fall_silent();
  test::Client client(db.folder(), proxy.url(), gate_catalog("connection: {connect_timeout_ms: 1000}"));
  CHECK(client.outcome("SELECT 1") == "DATABASE_UNAVAILABLE");
  CHECK(client.comes_to_log("timeout expired"));

  proxy.resume();
  CHECK(client.outcome("SELECT 1") == "ok");
  CHECK(db.comes_to_connections(1));
}

TEST_CASE("the database goes silent mid-query") {
  test::Database db;
  Gate gate(db);
  test::Proxy proxy(db);
  test::Client client(db.folder(), proxy.url(), impatient_catalog);
  client.send_select(Gate::query);
  REQUIRE(gate.comes_to_hold(1));

  proxy.fall_silent();
  CHECK(client.next_outcome() == "DATABASE_UNAVAILABLE");
  // No request to cancel gets through, so the backend must stop by itself.
  CHECK(gate.comes_to_hold(0));

  proxy.resume();
  CHECK(client.outcome("SELECT 1") == "ok");
  CHECK(db.comes_to_connections(1));
}

TEST_CASE("a call to a database that went silent ends at the catalog's limit, and not before") {
  base::MovableTime time;
  test::Database db;
  Gate gate(db);
  test::Proxy proxy(db);
  test::Server server(proxy.url(), patient_catalog);
  auto outcome = std::async(std::launch::async, [&] { return server.outcome(Gate::query); });
  CHECK(gate.comes_to_hold(1));
  proxy.fall_silent();

  time.advance(long_limit - 1min);
  CHECK(outcome.wait_for(50ms) == std::future_status::timeout);
  time.advance(1min);
  CHECK(test::eventually([&] {
    time.advance(1s);  // The server gets a moment more, to show that it is there.
    return outcome.wait_for(10ms) == std::future_status::ready;
  }));
  proxy.resume();
  gate.open();
  CHECK(outcome.get() == "DATABASE_UNAVAILABLE");
}

TEST_CASE("a firewall has dropped the idle connection") {
  base::MovableTime time;
  test::Database db;
  Gate gate(db);
  test::Proxy proxy(db);
  test::Server server(proxy.url(), impatient_catalog);
  CHECK(server.outcome(Gate::query + std::string(" LIMIT 0")) == "ok");

  proxy.forget_connections();
  time.advance(30s);
  CHECK(server.outcome("SELECT 1") == "ok");

  // A statement that is slow, on a link that is alive, is not sent twice.
  time.advance(30s);
  proxy.take_round_trips();
  CHECK(server.outcome(Gate::query) == "TIMEOUT");
  CHECK(proxy.take_round_trips() == 1);
}

TEST_CASE("a FATAL of any state, as a pooler may send, is a lost connection") {
  test::Database db;
  Gate gate(db);
  test::Proxy proxy(db, {"57P01", "XX000"});
  test::Client client(db.folder(), proxy.url(), gate_catalog());
  const std::string terminate =
      "SELECT pg_terminate_backend(pid, 20000) FROM pg_stat_activity "
      "WHERE datname = current_database() AND usename = 'agent_ro'";
  client.send_select(Gate::query);
  REQUIRE(gate.comes_to_hold(1));
  db.run(terminate);
  CHECK(client.next_outcome() == "DATABASE_UNAVAILABLE");
  CHECK(client.comes_to_log("XX000"));

  CHECK(client.outcome("SELECT 1") == "ok");
  db.run(terminate);
  CHECK(client.outcome("SELECT 1") == "ok");
}

TEST_CASE("the wait for a database that never answers ends at connect_timeout_ms, and not before") {
  base::MovableTime time;
  test::Database db;
  test::Proxy proxy(db);
  proxy.fall_silent();
  test::Server server(proxy.url(), gate_catalog("connection: {connect_timeout_ms: 600000}"));
  auto outcome = std::async(std::launch::async, [&] { return server.outcome("SELECT 1"); });
  CHECK(outcome.wait_for(200ms) == std::future_status::timeout);

  time.advance(long_limit - 1min);
  CHECK(outcome.wait_for(50ms) == std::future_status::timeout);
  time.advance(2min);
  CHECK(outcome.wait_for(20s) == std::future_status::ready);
  proxy.resume();
  CHECK(outcome.get() == "DATABASE_UNAVAILABLE");
}

TEST_CASE("a migration holds a lock on a view") {
  test::Database db;
  test::Client client(db, impatient_catalog);
  const auto migration = database::connect({db.url("postgres")});
  migration->run_script("BEGIN; LOCK agent.vw_tramites_estado");

  const test::Json error = client.select("TABLE vw_tramites_estado");
  CHECK(error["error"] == "BUSY");
  CHECK(test::mentions(error["message"], "locked"));
  CHECK(db.comes_to("SELECT count(*) FROM pg_locks WHERE NOT granted", "0"));
  CHECK(client.outcome("SELECT 1") == "ok");

  migration->run_script("COMMIT");
  CHECK(client.outcome("TABLE vw_tramites_estado") == "ok");
}

}  // namespace database_faults_test
