#include <fmt/core.h>
#include <libpq-fe.h>

#include "server/database/connection/connect.h"
#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/cluster_tools.h"
#include "tests/support/gate.h"
#include "tests/support/proxy.h"

namespace standby_test {

using test::Json;

namespace {

const std::string catalog = R"(
version: 1
tenant: {}
limits: {query_timeout_ms: 60000}
views: [{name: agent.customers}, {name: agent.host}, {name: agent.gate}])";

// A primary with the demo's shop, and a hot standby that streams from it.
struct Replicated {
  Replicated() {
    database::connect({primary.url()})
        ->run_script(test::source_file("sql/demo_shop.sql") + R"(;
      CREATE VIEW agent.host AS SELECT current_setting('cluster_name') AS name;
      CREATE VIEW agent.gate AS SELECT 1 AS n FROM )" +
                     test::Gate::wait + R"(;
      GRANT SELECT ON agent.host, agent.gate TO agent_ro)");
    standby.stop();
    std::filesystem::remove_all(standby.folder() / "data");
    test::run_beside(standby, {standby.programs() / "pg_basebackup", "--dbname", primary.url(), "--pgdata=data",
                               "--write-recovery-conf", "--checkpoint=fast", "--no-sync"});
    standby.start();
  }

  test::Client serve(const std::string& url) const { return {primary.folder(), url, catalog, {{{"TENANT_ID", "2"}}}}; }

  std::string both(const std::string& wanted) const {
    return fmt::format("host='{},{}' port=5432 dbname=postgres user=agent_ro target_session_attrs={}",
                       primary.folder().string(), standby.folder().string(), wanted);
  }

  demo::PrivateCluster primary{{"cluster_name=first"}};
  demo::PrivateCluster standby{{"cluster_name=second", "max_standby_streaming_delay=0"}};
};

class Pgpool {
 public:
  explicit Pgpool(const demo::PrivateCluster& beside)
      : process_({"/usr/sbin/pgpool", "-n", "-f", beside.folder() / "pgpool.conf", "-F", beside.folder() / "pcp.conf"},
                 test::beside(beside, "pgpool.log")) {}
  Pgpool(const Pgpool&) = delete;
  // Killed, it would leave its children behind.
  ~Pgpool() {
    process_.end(os::ChildProcess::Ending::quit);
    process_.finish(std::chrono::seconds(20));
  }

 private:
  os::ChildProcess process_;
};

// Or the error, if there is one.
Json host_of(test::Client& client) {
  const Json result = client.select("TABLE host");
  return result.contains("rows") ? result["rows"][0]["name"] : result["error"];
}

}  // namespace

TEST_CASE_METHOD(Replicated, "a hot standby serves every tool, and a conflict with replay costs one call") {
  const std::string url = standby.url("postgres", "agent_ro");
  test::Client client = serve(url);
  CHECK(host_of(client) == "second");
  CHECK(client.select("SELECT min(id) FROM customers")["rows"][0]["min"] == 41);
  CHECK(client.call("describe_view", {{"name", "customers"}})["columns"][0]["name"] == "id");

  const auto writer = database::connect({primary.url()});
  writer->run_script("UPDATE shop.customers SET name = 'Replayed' WHERE id = 41");
  CHECK(test::eventually(
      [&] { return client.select("SELECT name FROM customers WHERE id = 41")["rows"][0]["name"] == "Replayed"; }));

  const auto holder = database::connect({standby.url()});
  holder->run_script("SELECT pg_advisory_lock(1)");
  client.send_select(test::Gate::query);
  REQUIRE(test::eventually([&] { return !holder->query("SELECT 1 FROM pg_locks WHERE NOT granted").empty(); }));
  writer->run_script("DROP VIEW agent.gate");
  CHECK(client.next_outcome() == "DATABASE_UNAVAILABLE");
  CHECK(client.comes_to_log("conflict with recovery"));
  CHECK(host_of(client) == "second");
}

TEST_CASE_METHOD(Replicated, "through Pgpool-II, a statement runs with its settings or not at all") {
  const auto [setting, outcome] = GENERATE(table<std::string, std::string>(
      {{"", "ok"},
       {"disable_load_balance_on_write = off", "UNSAFE_SETUP"},
       {"disable_load_balance_on_write = off\napp_name_redirect_preference_list = 'mcp-readonly-sql:primary'", "ok"}}));
  test::write_file(primary.folder() / "pcp.conf", "");
  test::write_file(primary.folder() / "pgpool.conf",
                   fmt::format(R"(
listen_addresses = ''
pcp_listen_addresses = ''
port = 6432
socket_dir = '{0}'
unix_socket_directories = '{0}'
pcp_socket_dir = '{0}'
pid_file_name = '{0}/pgpool.pid'
logdir = '{0}'
pool_passwd = ''
num_init_children = 4
sr_check_user = 'postgres'
backend_hostname0 = '{0}'
backend_port0 = 5432
backend_weight0 = 0
backend_hostname1 = '{1}'
backend_port1 = 5432
backend_weight1 = 1
{2}
)",
                               primary.folder().string(), standby.folder().string(), setting));
  const Pgpool pgpool(primary);
  const std::string url = primary.url("postgres", "agent_ro") + " port=6432";
  REQUIRE(test::eventually([&] { return PQping(url.c_str()) == PQPING_OK; }));
  CAPTURE(setting);
  test::Client client = serve(url);
  for (int call = 0; call < 3; ++call) {
    const Json reply = client.select("SELECT min(id) FROM customers");
    CAPTURE(reply);
    CHECK(reply.value("error", "ok") == outcome);
    if (outcome == "ok") CHECK(reply["rows"][0]["min"] == 41);
  }
}

TEST_CASE_METHOD(Replicated, "a standby warns once it is behind or cut off, but not because its primary is idle") {
  const std::string url = standby.url("postgres", "agent_ro");
  test::Server server(url, catalog + "\nconnection: {max_lag_ms: 1}");
  const auto comes_to = [&](const std::string& codes) {
    return test::eventually([&] { return server.warnings("TABLE host") == codes; });
  };
  const auto replayer = database::connect({standby.url()});
  CHECK(comes_to(""));
  replayer->run_script("SELECT pg_wal_replay_pause()");
  database::connect({primary.url()})->run_script("SET synchronous_commit = on; UPDATE shop.customers SET name = name");
  CHECK(comes_to("STALE_DATA"));
  CHECK(test::Server(url, catalog + "\nconnection: {max_lag_ms: 3600000}").warnings("TABLE host").empty());
  replayer->run_script("SELECT pg_wal_replay_resume()");
  CHECK(comes_to(""));
  primary.stop();
  CHECK(comes_to("STALE_DATA"));
}

TEST_CASE_METHOD(Replicated, "with several hosts, calls go to one that is up and of the kind asked for") {
  test::Client reader = serve(both("prefer-standby"));
  CHECK(host_of(reader) == "second");
  standby.stop();
  CHECK(host_of(reader) == "first");
  standby.start();

  test::Client any = serve(both("any"));
  test::Client follower = serve(both("primary"));
  CHECK(host_of(any) == "first");
  CHECK(host_of(follower) == "first");
  primary.stop();
  CHECK(host_of(any) == "second");
  CHECK(host_of(reader) == "second");
  CHECK(host_of(follower) == "DATABASE_UNAVAILABLE");

  database::connect({standby.url()})->run_script("SELECT pg_promote()");
  CHECK(host_of(follower) == "second");
}

TEST_CASE("a silent first host leaves time for the second, under the default limits") {
  test::Database db;
  test::Proxy first(db);
  first.fall_silent();
  const std::string hosts = fmt::format(" host='{},{}'", db.folder().string(), test::cluster().folder().string());
  test::Client client(db.folder(), db.url() + hosts, test::gate_catalog(""));
  CHECK(client.outcome("SELECT 1") == "ok");
  CHECK(client.audit_events(1).at(0)["pool_wait_ms"] >= 1000);
}

}  // namespace standby_test
