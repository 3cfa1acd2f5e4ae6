// In transaction mode, with a single backend that every client shares.

#include <fmt/core.h>
#include <libpq-fe.h>

#include "base/clock.h"
#include "server/database/connection/connect.h"
#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/cluster_tools.h"
#include "tests/support/gate.h"
#include "tests/support/proxy.h"

namespace pgbouncer_test {

using test::Gate;
using test::Json;

namespace {

class PgBouncer {
 public:
  explicit PgBouncer(const test::Database& db, const std::string& settings = "") : url_(db.url() + " port=6432") {
    const std::filesystem::path& folder = test::cluster().folder();
    test::write_file(folder / "pgbouncer.users", "\"agent_ro\" \"\"\n");
    test::write_file(folder / "pgbouncer.ini", fmt::format(R"(
[databases]
* = host='{0}' port=5432
[pgbouncer]
unix_socket_dir = {0}
listen_port = 6432
auth_type = trust
auth_file = pgbouncer.users
pool_mode = transaction
default_pool_size = 1
{1}
)",
                                                           folder.string(), settings));
    // Debian keeps it off an ordinary user's PATH.
    const char* program = std::filesystem::exists("/usr/sbin/pgbouncer") ? "/usr/sbin/pgbouncer" : "pgbouncer";
    process_.emplace(std::vector<std::string>{program, "pgbouncer.ini"},
                     test::beside(test::cluster(), "pgbouncer.log"));
    if (!test::eventually([&] { return PQping(url_.c_str()) == PQPING_OK; })) {
      throw std::runtime_error("PgBouncer did not come up: " + test::read_file(folder / "pgbouncer.log"));
    }
  }

  const std::string& url() const { return url_; }

 private:
  std::string url_;
  std::optional<os::ChildProcess> process_;
};

const std::string catalog = R"(
version: 1
tenant: {}
results: {timezone: Asia/Tokyo}
limits: {max_rows: 5, query_timeout_ms: 60000}
views: [{name: agent.customers}, {name: agent.orders}, {name: agent.gate}]
queries: [{name: share, parameters: [{name: n, type: integer}], sql: SELECT 100 / $1 AS share FROM customers}])";

struct Pooled {
  test::Client serve(const std::string& tenant) const {
    return {db.folder(), bouncer.url(), catalog, {{{"TENANT_ID", tenant}}}};
  }

  test::Database db;
  Gate gate{db};
  PgBouncer bouncer{db};
  std::unique_ptr<database::Connection> neighbour = database::connect({bouncer.url()});
};

// All that one client of a backend could leave for the next. PL/pgSQL adds its own settings when it is loaded.
constexpr const char* select_session_state = R"(
  SELECT name || '=' || setting FROM pg_settings WHERE name NOT LIKE 'plpgsql.%'
  UNION ALL SELECT 'tenant ' || coalesce(current_setting('app.tenant_id', true), '')
  UNION ALL SELECT 'prepared ' || name FROM pg_prepared_statements
  UNION ALL SELECT 'cursor ' || name FROM pg_cursors WHERE name <> ''
  UNION ALL SELECT 'lock ' || objid FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()
  ORDER BY 1)";

constexpr const char* select_first_customer = "SELECT min(id) AS id FROM customers";

}  // namespace

TEST_CASE_METHOD(Pooled, "behind PgBouncer, no call leaves anything for the next client") {
  const auto backend = test::rows(*neighbour, "SELECT pg_backend_pid()");
  const auto state = test::rows(*neighbour, select_session_state);
  test::Client client = serve("1");
  const auto check_call = [&](const std::string& tool, const Json& arguments, const std::string& outcome) {
    CAPTURE(tool, arguments);
    // Often, in case what is repeated gets prepared.
    for (int i = 0; i < 8; ++i) CHECK(client.call(tool, arguments).value("error", "ok") == outcome);
    CHECK(test::rows(*neighbour, select_session_state) == state);
  };
  check_call("describe_view", {{"name", "orders"}}, "ok");
  check_call("run_select", {{"sql", select_first_customer}}, "ok");
  check_call("run_select", {{"sql", "TABLE orders"}}, "ok");
  check_call("run_select", {{"sql", "SELECT lower(id) FROM orders"}}, "INVALID_QUERY");
  check_call("run_select", {{"sql", "SELECT 1 / 0"}}, "INVALID_QUERY");
  check_call("run_select", {{"sql", "SELECT 1 / (id - id) FROM orders"}}, "INVALID_QUERY");
  check_call("run_select", {{"sql", "SELECT count(*) FROM orders a, orders b, orders c, orders d"}}, "COST_EXCEEDED");
  check_call("share", {{"n", 4}}, "ok");
  check_call("share", {{"n", 0}}, "INVALID_QUERY");
  // A new backend would have hidden a leak.
  CHECK(test::rows(*neighbour, "SELECT pg_backend_pid()") == backend);

  const int id = client.send_select(Gate::query);
  REQUIRE(gate.comes_to_hold(1));
  client.cancel(id);
  CHECK(gate.comes_to_hold(0));
  CHECK(test::rows(*neighbour, select_session_state) == state);
  CHECK(client.outcome("SELECT 1") == "ok");
}

TEST_CASE_METHOD(Pooled, "behind PgBouncer, a call takes one round trip") {
  base::MovableTime time;
  test::Proxy proxy(db, {}, 6432);
  test::Server server(proxy.url(), catalog);
  REQUIRE(server.outcome("SELECT 1") == "ok");
  for (const int pause : {0, 6, 70}) {
    time.advance(std::chrono::seconds(pause));
    proxy.take_round_trips();
    CHECK(server.value(select_first_customer) == 1);
    CHECK(server.call("share", {{"n", 4}})["rows"][0]["share"] == 25);
    CHECK(proxy.take_round_trips() == 2);
  }
}

TEST_CASE_METHOD(Pooled, "behind PgBouncer, what another client left changes no answer") {
  test::Client client = serve("1");
  const std::string sql =
      "SELECT min(id) AS id, timestamptz '2026-01-02 00:00Z' AS t, interval '1 day' AS i FROM customers";
  const Json expected = {{"id", 1}, {"t", "2026-01-02T09:00:00+09:00"}, {"i", "P1D"}};
  CHECK(client.select(sql)["rows"][0] == expected);

  neighbour->run_script(
      "DEALLOCATE ALL; SET app.tenant_id = '2'; SET search_path = public; SET IntervalStyle = sql_standard;"
      "SET DateStyle = German; SET row_security = off");
  CHECK(client.select(sql)["rows"][0] == expected);
}

TEST_CASE_METHOD(Pooled, "behind PgBouncer, tenants that share a backend get only their own rows") {
  test::Client first = serve("1");
  test::Client second = serve("2");
  constexpr int calls = 100;
  for (int i = 0; i < calls; ++i) {
    first.send_select(select_first_customer);
    second.send_select(select_first_customer);
  }
  for (int i = 0; i < calls; ++i) {
    REQUIRE(test::tool_result(first.receive())["rows"][0]["id"] == 1);
    REQUIRE(test::tool_result(second.receive())["rows"][0]["id"] == 41);
  }
  CHECK(db.comes_to_connections(1));
}

TEST_CASE("a PgBouncer with no backend free is BUSY") {
  test::Database db;
  Gate gate(db);
  const PgBouncer bouncer(db, "query_wait_timeout = 1");
  test::Client client(db.folder(), bouncer.url(), test::gate_catalog());
  // An open connection hears of it in a pipeline, and a new one in its first query.
  if (GENERATE(true, false)) REQUIRE(client.outcome("SELECT 1") == "ok");

  const auto neighbour = database::connect({bouncer.url()});
  neighbour->run_script("BEGIN");
  CHECK(client.outcome("SELECT 1") == "BUSY");
  CHECK(client.comes_to_log("query_wait_timeout"));
  neighbour->run_script("COMMIT");
  CHECK(client.outcome("SELECT 1") == "ok");
}

TEST_CASE_METHOD(Pooled, "behind PgBouncer, a slow statement is a TIMEOUT, and a wait in its queue is not") {
  test::Client client(db.folder(), bouncer.url(), test::gate_catalog("limits: {query_timeout_ms: 1000}"));
  CHECK(client.outcome(Gate::query) == "TIMEOUT");
  REQUIRE(client.outcome("SELECT 1") == "ok");

  neighbour->run_script("BEGIN");
  CHECK(client.outcome("SELECT 1") == "DATABASE_UNAVAILABLE");
  neighbour->run_script("COMMIT");
  CHECK(client.outcome("SELECT 1") == "ok");
}

TEST_CASE("a PgBouncer that takes no more clients is BUSY") {
  test::Database db;
  Gate gate(db);
  const PgBouncer bouncer(db, "max_client_conn = 1");
  auto neighbour = database::connect({bouncer.url()});
  test::Client client(db.folder(), bouncer.url(), test::gate_catalog("limits: {query_timeout_ms: 1000}"));
  CHECK(client.outcome("SELECT 1") == "BUSY");
  CHECK(client.comes_to_log("no more connections allowed"));
  neighbour.reset();
  CHECK(client.outcome("SELECT 1") == "ok");
}

TEST_CASE("a PgBouncer that cannot log in to the database is DATABASE_UNAVAILABLE") {
  test::Database db;
  Gate gate(db);
  const PgBouncer bouncer(db);
  test::Client client(db.folder(), bouncer.url(), test::gate_catalog("limits: {query_timeout_ms: 1500}"));
  REQUIRE(client.outcome("SELECT 1") == "ok");

  database::connect({test::cluster().url()})->run_script("ALTER DATABASE " + db.name() + " ALLOW_CONNECTIONS false");
  db.run(
      "SELECT pg_terminate_backend(pid, 20000) FROM pg_stat_activity "
      "WHERE datname = current_database() AND usename = 'agent_ro'");
  for (int i = 0; i < 2; ++i) CHECK(client.outcome("SELECT 1") == "DATABASE_UNAVAILABLE");
}

}  // namespace pgbouncer_test
