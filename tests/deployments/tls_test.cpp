#include <arpa/inet.h>
#include <fmt/core.h>

#include <unistd.h>
#include "server/database/connection/connect.h"
#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/cluster_tools.h"
#include "tests/support/gate.h"

namespace tls_test {

using test::mentions;

namespace {

constexpr const char* password = "p@ss:w/rd?#%&= é+";
constexpr const char* password_in_uri = "p%40ss%3Aw%2Frd%3F%23%25%26%3D%20%C3%A9%2B";

std::string free_port() {
  const os::Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(probe.get(), generic, size) != 0 || getsockname(probe.get(), generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "no free port");
  }
  return std::to_string(ntohs(address.sin_port));
}

// On loopback, it admits only TLS with SCRAM. Its certificate is for db.example.
struct Secured {
  Secured() {
    cluster.stop();
    for (const std::string name : {"data/server", "stranger"}) {
      test::run_beside(cluster, {"openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=db.example",
                                 "-keyout", name + ".key", "-out", name + ".crt"});
    }
    test::write_file(cluster.folder() / "data/postgresql.auto.conf", "ssl = on\n");
    test::write_file(cluster.folder() / "data/pg_hba.conf",
                     "local all postgres trust\nhostssl all guest 127.0.0.1/32 scram-sha-256\n");
    cluster.start();
  }

  std::string uri(const std::string& secret, const std::string& host, const std::string& root) const {
    return fmt::format(
        "postgresql://guest:{}@{}:{}/"
        "postgres?hostaddr=127.0.0.1&sslmode=verify-full&channel_binding=require&sslrootcert={}",
        secret, host, port, (cluster.folder() / root).string());
  }

  std::string port = free_port();
  demo::PrivateCluster cluster{{"port=" + port, "listen_addresses=127.0.0.1"}};
};

}  // namespace

TEST_CASE_METHOD(Secured, "TLS with verify-full and SCRAM takes the right password, name and issuer, and no other") {
  const auto owner = database::connect({cluster.url()});
  owner->run_script(fmt::format(R"(
    CREATE ROLE guest LOGIN PASSWORD '{}';
    CREATE SCHEMA agent;
    CREATE VIEW agent.gate AS SELECT 1 AS n FROM {};
    GRANT pg_read_all_data TO guest;
    SELECT pg_advisory_lock(1))",
                                password, test::Gate::wait));
  const auto comes_to_count = [&](const std::string& rows, const std::string& count) {
    return test::eventually([&] { return test::value(*owner, "SELECT count(*) FROM " + rows) == count; });
  };

  test::Client client(cluster.folder(), uri(password_in_uri, "db.example", "data/server.crt"), test::gate_catalog());
  CHECK(client.select("SELECT repeat('x', 2000) FROM generate_series(1, 400)")["row_count"] == 400);
  CHECK(comes_to_count("pg_stat_ssl WHERE ssl", "1"));

  // Cancelling shuts the socket under TLS.
  const int id = client.send_select(test::Gate::query);
  REQUIRE(comes_to_count("pg_locks WHERE NOT granted", "1"));
  client.cancel(id);
  CHECK(comes_to_count("pg_locks WHERE NOT granted", "0"));
  CHECK(client.outcome("SELECT 1") == "ok");

  const auto check_refused = [&](const std::string& url, const std::string& cause) {
    test::Client refused(cluster.folder(), url, test::gate_catalog());
    CHECK(refused.outcome("SELECT 1") == "DATABASE_UNAVAILABLE");
    CHECK(refused.comes_to_log(cause));
    CHECK(!mentions(refused.log(), "p@ss"));
    CHECK(!mentions(refused.log(), "p%40ss"));
  };
  check_refused(uri(password_in_uri, "other.example", "data/server.crt"), "does not match host name");
  check_refused(uri(password_in_uri, "db.example", "stranger.crt"), "certificate verify failed");
  check_refused(uri("p%40ss", "db.example", "data/server.crt"), "password authentication failed");
}

}  // namespace tls_test
