#include "server/database/connection/connect.h"

#include <libpq-fe.h>

#include <thread>

#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/proxy.h"

namespace connect_test {

using namespace std::chrono_literals;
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
           "postgres://me:Alpha/x?Omega=1&x@/db?" + here,
           "postgres:///db?" + here + "&password=Alpha&Omega=1",
           "postgres:///db?" + here + "&pass%77ord=Alpha&Omega=1",
           "postgres:///db?" + here + "&password=Alpha=Omega",
           "postgres:///db?" + here + "?password=Alpha-Omega",
           here + ";user=me;password=Alpha-Omega",
           here + ",password=Alpha-Omega",
           std::string("AlphaOmega=="),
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

TEST_CASE("a string in another driver's form gets its real cause, and the password is not blamed") {
  test::Database db;
  const std::string folder = db.folder().string();
  const std::string rest = "://me:hunter2@/db?host=" + folder;
  const std::string uri = "postgresql" + rest;
  for (const auto& [url, cause] : std::map<std::string, std::string>{
           {uri + "&pgbouncer=true", "\"pgbouncer\""},
           {uri + "&schema=public", "\"schema\""},
           {uri + "&password=hunter2&currentSchema=shop", "\"currentSchema\""},
           {uri + "&ssl=true&statusColor=red", "\"statusColor\""},
           {uri + "&sslMode=require", "lower case"},
           {uri + "&sslmode", "gives sslmode no value"},
           {uri + "&options=endpoint=one", "%3D"},
           {"postgresql+psycopg2" + rest, "SQLAlchemy"},
           {"jdbc:" + uri, "JDBC"},
           {"mysql" + rest, "must begin with postgresql://"},
           {'"' + uri + '"', "in quotes"},
           {' ' + uri, "a space"},
           {uri + '\n', "a line break"},
           {"psql '" + uri + "'", "psql command"},
           {"DATABASE_URL=" + uri, "variable's name"},
           {"export DATABASE_URL='" + uri + "'", "variable's name"},
           {"Host=" + folder + ";Username=me;Password=hunter2", ".NET"},
           {"User ID=me; Password=hunter2; Host=" + folder, ".NET"},
           {"host=" + folder + ";user=me;password=hunter2", ".NET"},
           {"host=" + folder + " database=shop password=hunter2", "Write dbname"},
           {"host=" + folder + " application_name='a b' pooling=on password=hunter2", "\"pooling\""},
           {"host=" + folder + " port=x", "no number"},
           {"hunter2", "neither"},
       }) {
    CAPTURE(url);
    const test::Finished init = test::run({"init", "--schema", "agent"}, {{{"DATABASE_URL", url}}});
    CAPTURE(init.log);
    CHECK(init.status == 1);
    CHECK(mentions(init.log, "in DATABASE_URL"));
    CHECK(mentions(init.log, cause));
    CHECK(!mentions(init.log, "password"));
    CHECK(!mentions(init.log, "hunter2"));
  }
}

TEST_CASE("sslrootcert=system is refused by a libpq that would take it for a file") {
  test::Database db;
  test::Server server(db.url() + " sslrootcert=system", catalog);
  const Json reply = server.select("SELECT 1");
  CHECK(mentions(reply.dump(), "needs libpq 16") == (PQlibVersion() < 160000));
}

TEST_CASE("a server older than PostgreSQL 14 is refused, with its version") {
  test::Database db;
  const std::string reported = std::string("server_version") + '\0';
  const std::string release = db.value("SELECT current_setting('server_version_num')::int / 10000");
  const std::string disguise = GENERATE("13", "14");
  const test::Proxy proxy(db, {reported + release, reported + disguise});
  const Json reply = test::Server(proxy.url(), catalog).select("SELECT 1");
  if (disguise == "14") {
    CHECK(reply["status"] == "ok");
    return;
  }
  CHECK(reply["error"] == "DATABASE_UNAVAILABLE");
  CHECK(mentions(reply["message"], "runs PostgreSQL 13."));
  CHECK(mentions(reply["message"], "needs PostgreSQL 14"));
}

TEST_CASE("a database may take longer to wake than a query may run") {
  test::Database db;
  test::Proxy proxy(db);
  proxy.fall_silent();
  const std::string impatient = catalog + "limits: {query_timeout_ms: 2000}\n";
  const auto folder = [&](const char* name) {
    create_directory(db.folder() / name);
    return db.folder() / name;
  };
  test::Client by_default(folder("default"), proxy.url(), impatient + "connection: {pool_size: 1}");
  test::Client by_key(folder("key"), proxy.url() + " connect_timeout=2",
                      impatient + "connection: {connect_timeout_ms: 30000}");
  by_default.send_select("SELECT 1");
  by_default.send_select("SELECT 2");  // Its wait for the one connection has not been used up.
  by_key.send_select("SELECT 1");
  std::this_thread::sleep_for(3s);  // libpq's clock cannot be moved.
  proxy.resume();
  CHECK(by_default.next_outcome() == "ok");
  CHECK(by_default.next_outcome() == "ok");
  CHECK(by_key.next_outcome() == "ok");
}

TEST_CASE("libpq's connect_timeout holds, wherever it is set, unless the catalog has one") {
  test::Database db;
  const auto timeout_of = [](const database::Target& target) {
    const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
        PQconninfo(database::connect(target)->handle()), PQconninfoFree);
    const PQconninfoOption* option = options.get();
    while (std::string_view(option->keyword) != "connect_timeout") ++option;
    return std::string(option->val);
  };
  CHECK(timeout_of({db.url()}) == "10");
  CHECK(timeout_of({db.url() + " connect_timeout=41"}) == "41");
  CHECK(timeout_of({.url = db.url() + " connect_timeout=41", .connect_timeout = 6500ms}) == "7");
  const std::string two_hosts =
      db.url() + " host='" + db.folder().string() + ',' + test::cluster().folder().string() + "'";
  CHECK(timeout_of({two_hosts}) == "2");
  CHECK(timeout_of({.url = two_hosts, .connect_timeout = 30s}) == "15");

  setenv("PGCONNECT_TIMEOUT", "42", 1);
  CHECK(timeout_of({db.url()}) == "42");
  unsetenv("PGCONNECT_TIMEOUT");

  test::write_file(db.folder() / "services", "[shop]\nconnect_timeout=43\n");
  setenv("PGSERVICEFILE", (db.folder() / "services").c_str(), 1);
  CHECK(timeout_of({db.url() + " service=shop"}) == "43");
  unsetenv("PGSERVICEFILE");
}

}  // namespace connect_test
