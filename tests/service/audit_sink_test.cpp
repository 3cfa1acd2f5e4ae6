#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>

#include <csignal>
#include <future>
#include <list>
#include <set>
#include <sstream>

#include <unistd.h>
#include "base/clock.h"
#include "server/audit/file.h"
#include "server/audit/table.h"
#include "server/database/connection/connect.h"
#include "server/database/connection/failure.h"
#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace audit_sink_test {

namespace fs = std::filesystem;
using test::Json;
using test::mentions;
using test::read_file;

namespace {

const std::string ddl = test::source_file("sql/audit_events.sql");

test::Program::Options audited(const test::Database& db, const std::string& sinks) {
  test::write_file(db.folder() / "catalog.yaml", "version: 1\nviews: [{name: agent.orders}]\naudit: " + sinks);
  return {{{"DATABASE_URL", db.url()}, {"AUDIT_URL", db.url("audit_writer")}}, db.folder()};
}

bool refuses(audit::Sink& sink, const std::string& event) {
  try {
    sink.write(event);
    return false;
  } catch (const std::runtime_error&) {
    return true;
  }
}

std::string sqlstate_of(database::Connection& connection, const std::string& sql) {
  try {
    connection.run_script(sql);
    return "";
  } catch (const database::SqlFailure& failure) {
    return failure.sqlstate;
  }
}

}  // namespace

TEST_CASE("the audit file keeps whole lines") {
  const test::Database db;
  const fs::path path = db.folder() / "audit.jsonl";
  audit::File file(path, std::chrono::milliseconds(50));
  file.write("1");

  SECTION("for its owner's eyes only") {
    CHECK(fs::status(path).permissions() == (fs::perms::owner_read | fs::perms::owner_write));
  }
  SECTION("when it is renamed") {
    fs::rename(path, db.folder() / "old");
    file.write("2");
    CHECK(read_file(db.folder() / "old") == "1\n");
    CHECK(read_file(path) == "2\n");
  }
  SECTION("when it is truncated") {
    fs::resize_file(path, 0);
    file.write("2");
    CHECK(read_file(path) == "2\n");
  }
  SECTION("after it ran out of room in mid-line") {
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit tight{6, usual.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &tight);
    const bool refused_part = refuses(file, "torn event");
    const bool refused_all = refuses(file, "2");
    setrlimit(RLIMIT_FSIZE, &usual);
    CHECK(refused_part);
    CHECK(refused_all);
    file.write("3");
    CHECK(read_file(path) == "1\ntorn\n3\n");
  }
  SECTION("and does not wait for ever on another process's lock") {
    const os::Descriptor other(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    REQUIRE(flock(other.get(), LOCK_EX) == 0);
    CHECK(refuses(file, "2"));
    CHECK(read_file(path) == "1\n");
  }
  SECTION("and takes no device for a file") {
    audit::File device("/dev/null");
    CHECK(refuses(device, "2"));
  }
}

TEST_CASE("several servers share one audit file, and no caller can start a line in it") {
  const test::Database db;
  const auto options = audited(db, "{file: audit.jsonl}");
  const std::string sql = "DELETE\n{\"event\":\"mcp.call\"}\r\n" + std::string(20000, 'x');
  std::list<test::Program> servers;
  for (int i = 0; i < 3; ++i) servers.emplace_back(std::vector<std::string>{"serve"}, options).initialize();
  for (int round = 0; round < 10; ++round) {
    for (test::Program& server : servers) {
      for (int i = 0; i < 3; ++i) server.send_select(sql);
    }
    for (test::Program& server : servers) {
      for (int i = 0; i < 3; ++i) server.receive();
    }
  }
  std::set<std::string> calls;
  std::istringstream lines(read_file(db.folder() / "audit.jsonl"));
  for (std::string line; std::getline(lines, line);) {
    const Json event = Json::parse(line);
    REQUIRE(event["sql"] == sql);
    calls.insert(event["call_id"].get<std::string>());
  }
  CHECK(calls.size() == 90);
}

TEST_CASE("the audit table's role can only insert events") {
  test::Database db(ddl);
  const auto writer = database::connect({db.url("audit_writer")});
  CHECK(sqlstate_of(*writer, "INSERT INTO audit_events (event) VALUES ('{}')").empty());
  db.run(ddl);
  for (const char* sql : {"SELECT event FROM audit_events", "UPDATE audit_events SET event = '{}'",
                          "DELETE FROM audit_events", "TRUNCATE audit_events", "SELECT id FROM agent.orders",
                          "INSERT INTO audit_events (recorded_at, event) VALUES ('2001-01-01', '{}')"}) {
    CAPTURE(sql);
    CHECK(sqlstate_of(*writer, sql) == "42501");
  }
  CHECK(sqlstate_of(*database::connect({db.url()}), "TABLE public.audit_events") == "42501");
  CHECK(db.value("SELECT count(*) FROM audit_events") == "1");
}

TEST_CASE("the audit table's SQL refuses a database that cannot hold every character") {
  test::Database db("CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'");
  CHECK(sqlstate_of(*database::connect({test::cluster().url("latin")}), ddl) == "P0001");
  db.run("DROP DATABASE latin WITH (FORCE)");
}

TEST_CASE("a call is in both sinks before its reply, or gets no rows") {
  test::Database db(ddl);
  test::Program server({"serve"}, audited(db, "{file: audit.jsonl, url_env: AUDIT_URL}"));
  server.initialize();
  REQUIRE(server.select("SELECT 1")["status"] == "ok");
  CHECK(Json::parse(db.value("SELECT event FROM audit_events")) == Json::parse(read_file(db.folder() / "audit.jsonl")));

  SECTION("whatever its text") {
    server.call("run_select", {{"sql", "SELECT 2"}, {"question", std::string("a\0b \\u0000 \\\0 日本", 20)}});
    CHECK(db.value("SELECT event ->> 'question' FROM audit_events WHERE id = 2") == "a␀b \\u0000 \\␀ 日本");
  }
  SECTION("after the table's connection was cut") {
    db.run("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = 'audit_writer'");
    CHECK(server.select("SELECT 2")["status"] == "ok");
    CHECK(db.value("SELECT count(*) FROM audit_events") == "2");
  }
  SECTION("when the table refuses") {
    db.run("REVOKE ALL ON audit_events FROM audit_writer");
    const Json refused = server.select("SELECT 2");
    CHECK(refused["error"] == "AUDIT_UNAVAILABLE");
    CHECK(!refused.contains("rows"));
    db.run(ddl);
    CHECK(server.select("SELECT 3")["status"] == "ok");
  }
  SECTION("when the file refuses") {
    fs::remove(db.folder() / "audit.jsonl");
    fs::create_directory(db.folder() / "audit.jsonl");
    CHECK(server.select("SELECT 2")["error"] == "AUDIT_UNAVAILABLE");
    CHECK(db.value("SELECT count(*) FROM audit_events") == "2");
  }
}

TEST_CASE("an event does not wait long for a table that is locked") {
  base::MovableTime time;
  test::Database db(ddl);
  base::Environment environment;
  environment.set("AUDIT_URL", db.url("audit_writer"));
  audit::Table table({.name = "audit_events"}, "AUDIT_URL", environment, 1);
  db.run("BEGIN; LOCK audit_events");
  auto insert = std::async(std::launch::async, [&] { table.insert("{}"); });
  CHECK(db.comes_to("SELECT count(*) FROM pg_locks WHERE NOT granted", "1"));
  time.advance(std::chrono::seconds(5));
  CHECK_THROWS_AS(insert.get(), std::runtime_error);
}

TEST_CASE("the audit table is never sought by libpq's defaults") {
  test::Database db(ddl);
  auto options = audited(db, "{url_env: AUDIT_URL}");
  options.environment = {{"DATABASE_URL", db.url()},
                         {"PGHOST", test::cluster().folder()},
                         {"PGUSER", "audit_writer"},
                         {"PGDATABASE", db.name()}};
  if (const int spaces = GENERATE(-1, 0, 1); spaces >= 0)
    options.environment["AUDIT_URL"].append(static_cast<std::size_t>(spaces), ' ');
  const test::Finished call = test::run({"query", "--json", "SELECT 1"}, options);
  CHECK(Json::parse(call.output)["error"] == "AUDIT_UNAVAILABLE");
  CHECK(mentions(call.log, "AUDIT_URL is not set"));
  CHECK(db.value("SELECT count(*) FROM audit_events") == "0");
}

}  // namespace audit_sink_test
