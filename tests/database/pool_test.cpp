#include "server/database/connection/pool.h"

#include "base/clock.h"
#include "base/error.h"
#include "server/database/connection/pipeline.h"
#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace pool_test {

using namespace std::chrono_literals;
using database::Clock;
using database::Connection;
using database::Pool;

namespace {

Pool::Request patient() { return {Clock::now() + 60s, 60s}; }

std::string backend_of(Pool& pool) {
  std::string pid;
  pool.use(patient(), [&](Connection& connection) { pid = test::value(connection, "SELECT pg_backend_pid()"); });
  return pid;
}

// Runs `work` while `count` connections are lent.
void while_holding(Pool& pool, int count, const std::function<void()>& work) {
  if (count == 0) return work();
  pool.use(patient(), [&](Connection& connection) {
    connection.query("SELECT 1");
    while_holding(pool, count - 1, work);
  });
}

std::string outcome_of(Pool& pool, const Pool::Request& request) {
  try {
    pool.use(request, [](Connection& connection) { connection.query("SELECT 1"); });
    return "ok";
  } catch (const base::Error& error) {
    return std::string(name_of(error.code));
  }
}

}  // namespace

TEST_CASE("the pool connects on first use, and lends that connection again") {
  test::Database db;
  Pool pool({db.url()}, 4);
  CHECK(db.comes_to_connections(0));
  const std::string first = backend_of(pool);
  CHECK(backend_of(pool) == first);
  CHECK(db.comes_to_connections(1));
}

TEST_CASE("a connection left in a transaction is not lent again") {
  test::Database db;
  Pool pool({db.url()}, 1);
  const std::string first = backend_of(pool);
  pool.use(patient(), [](Connection& connection) { connection.query("BEGIN"); });
  CHECK(backend_of(pool) != first);
}

TEST_CASE("a spare connection closes after a minute of idleness, and the last one at its own limit") {
  base::MovableTime time;
  test::Database db;
  Pool pool({db.url()}, 2, 10min);
  while_holding(pool, 2, [] {});
  time.advance(30s);
  const std::string used_since = backend_of(pool);
  CHECK(db.comes_to_connections(2));

  time.advance(30s);
  CHECK(db.comes_to_connections(1));
  CHECK(backend_of(pool) == used_since);
  time.advance(9min);
  CHECK(backend_of(pool) == used_since);
  time.advance(10min);
  CHECK(db.comes_to_connections(0));
  CHECK(outcome_of(pool, patient()) == "ok");
}

TEST_CASE("the wait for a full pool is bounded, measured, and can be cancelled") {
  test::Database db;
  Pool pool({db.url()}, 2);
  while_holding(pool, 2, [&] {
    Clock::duration waited{};
    CHECK(outcome_of(pool, {Clock::now() + 200ms, 60s, {}, &waited}) == "BUSY");
    CHECK(waited > 0s);

    std::string outcome;
    std::jthread waiter([&](const std::stop_token& stop) {
      outcome = outcome_of(pool, {Clock::now() + 60s, 60s, stop});
    });
    waiter.request_stop();
    waiter.join();
    CHECK(outcome == "CANCELLED");
    CHECK(db.comes_to_connections(2));
  });
  CHECK(outcome_of(pool, patient()) == "ok");
}

TEST_CASE("the very next call succeeds when every pooled connection has died") {
  test::Database db;
  Pool pool({db.url()}, 4);
  while_holding(pool, 4, [] {});
  CHECK(db.value("SELECT count(pg_terminate_backend(pid, 20000)) FROM pg_stat_activity "
                 "WHERE datname = current_database() AND usename = 'agent_ro'") == "4");
  CHECK(outcome_of(pool, patient()) == "ok");
}

TEST_CASE("a call that sends nothing does not make a link look dead to the next") {
  base::MovableTime time;
  test::Database db;
  Pool pool({db.url()}, 1);
  const std::string first = backend_of(pool);
  time.advance(2s);
  for (int i = 0; i < 200; ++i) {
    pool.use(patient(), [](Connection&) {});
    time.advance(500ms);
  }
  CHECK(backend_of(pool) == first);
}

TEST_CASE("a connection that may lead to a pooler sends nothing before its last rollback is answered") {
  test::Database db;
  const auto connection = database::connect({db.url()});
  connection->query("BEGIN");
  connection->send_rollback();
  REQUIRE(connection->has_unfinished_work());
  const database::Pipeline next(*connection);
  CHECK(!connection->has_unfinished_work());
}

}  // namespace pool_test
