#include "server/database/connection/connect.h"

#include "tests/support/catch.h"
#include "tests/support/client.h"

namespace connect_test {

using test::Json;
using test::mentions;

namespace {

const std::string catalog = "version: 1\nviews: [{name: agent.vw_tramites_estado}]\n";

// A server of its own, on which the role `guest` must give a password.
struct GuardedCluster : demo::PrivateCluster {
  GuardedCluster() {
    set_password("first $HOME 'word'");
    stop();
    test::write_file(folder() / "data/pg_hba.conf", "local all postgres trust\nlocal all all scram-sha-256\n");
    start();
  }

  void set_password(const std::string& password) const {
    database::connect({url()})->run_script("DROP ROLE IF EXISTS guest; CREATE ROLE guest LOGIN PASSWORD $p$" +
                                           password + "$p$");
  }

  std::string guest_url() const { return url("postgres", "guest"); }
};

}  // namespace

TEST_CASE("password_command gives each new connection its password") {
  const GuardedCluster cluster;
  const auto with_command = [](const std::string& command) {
    return catalog + "connection:\n  password_command: " + command;
  };

  // No shell expands the variable or takes the quotes.
  test::Client echoing(cluster.folder(), cluster.guest_url(), with_command(R"([echo, "first $HOME 'word'"])"));
  CHECK(echoing.outcome("SELECT 1") == "ok");

  const std::filesystem::path file = cluster.folder() / "password";
  test::Client reading(cluster.folder(), cluster.guest_url(), with_command("[cat, '" + file.string() + "']"));
  CHECK(reading.outcome("SELECT 1") == "DATABASE_UNAVAILABLE");
  CHECK(reading.comes_to_log("password_command failed"));

  test::write_file(file, "second-word\n");
  const Json refusal = reading.select("SELECT 1");
  CHECK(refusal["error"] == "DATABASE_UNAVAILABLE");
  CHECK(!mentions(refusal.dump(), "guest"));

  cluster.set_password("second-word");
  CHECK(reading.outcome("SELECT 1") == "ok");
  CHECK(reading.audit_events(3).size() == 3);
  CHECK(!mentions(reading.log(), "second-word"));
}

TEST_CASE("the cause of a failed connection goes to the log alone") {
  test::Database db;
  test::Client client(db.folder(), db.url("no_such_role"), catalog);
  CHECK(client.call("list_views")["status"] == "ok");
  const Json error = client.select("SELECT 1");
  CHECK(error["error"] == "DATABASE_UNAVAILABLE");
  CHECK(!mentions(error.dump(), "no_such_role"));
  CHECK(!mentions(error.dump(), test::cluster().folder()));
  CHECK(client.comes_to_log("no_such_role"));
}

TEST_CASE("no piece of a malformed password reaches the log or the reply") {
  test::Database db;
  // Whatever libpq takes for the host, the last parameter keeps it to a socket in this empty folder.
  const std::string here = "host=" + db.folder().string();
  for (const std::string& url : {
           "postgres://me:Alpha%zzOmega@/db?" + here,
           "postgres://me:Alpha%00Omega@/db?" + here,
           "postgres://me:Alpha@Omega@/db?" + here,
           "postgres://me:Alpha@x:Omega@/db?" + here,
           "postgres://me:Alpha/Omega@/db?" + here,
           "postgres://me:Alpha/x?Omega@/db?" + here,
           "postgres://me:Alpha@[Omega@/db?" + here,
           "postgres:/me:Alpha-Omega@/db?" + here,
           "password=Alpha Omega " + here,
           "password=Alpha Omega=1 " + here,
           here + " password='Alpha Omega",
       }) {
    CAPTURE(url);
    test::Client client(db.folder(), url, catalog);
    const Json error = client.select("SELECT 1");
    CHECK(error["error"] == "DATABASE_UNAVAILABLE");
    CHECK(client.comes_to_log("cannot connect"));
    const std::string all = client.log() + error.dump();
    CAPTURE(all);
    CHECK(!mentions(all, "Alpha"));
    CHECK(!mentions(all, "Omega"));
  }
}

}  // namespace connect_test
