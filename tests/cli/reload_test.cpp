#include <csignal>
#include <fstream>

#include "base/clock.h"
#include "base/os/file_watch.h"
#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace test::reload_test {
namespace {

namespace fs = std::filesystem;

std::string catalog_of(const std::string& view) { return "version: 1\nviews:\n  - name: agent." + view + '\n'; }

// The program, serving agent.orders from current/catalog.yaml, where `current` is a link to a folder.
struct Serving {
  explicit Serving(const std::string& flag = "--watch", const std::string& more_catalog = "")
      : program({flag, "--catalog", lay_out(catalog_of("orders") + more_catalog)},
                {.environment = {{"DATABASE_URL", database.url()}, {"TENANT_ID", "1"}, {"SHOP", "2"}}}) {
    program.initialize();
    program.request("ping");
  }

  fs::path lay_out(const std::string& catalog) const {
    fs::create_directory(folder / "first");
    fs::create_directory_symlink("first", folder / "current");
    write_file(file, catalog);
    return file;
  }

  void swap_link(const fs::path& link, const fs::path& target) const {
    fs::create_symlink(target, folder / "new link");
    fs::rename(folder / "new link", link);
  }

  void hang_up_with(const std::string& catalog) {
    write_file(file, catalog);
    kill(program.pid(), SIGHUP);
  }

  bool is_told() {
    return program.receive()["method"] == "notifications/tools/list_changed" &&
           program.receive()["method"] == "notifications/resources/list_changed";
  }

  bool logs(const std::string& text) {
    return eventually([&] { return mentions(program.log(), text); });
  }

  Json view() { return program.call("list_views")["views"].back()["name"]; }

  Database database;
  fs::path folder = database.folder();
  fs::path file = folder / "current/catalog.yaml";
  Program program;
};

TEST_CASE("SIGHUP puts the new catalog in force, with its tools and its tenant", "[reload]") {
  Serving serving("serve");
  serving.hang_up_with(catalog_of("customers") + "tenant: {env: SHOP}\n" +
                       "queries: [{name: how_many, sql: SELECT count(*) FROM customers}]\n");
  REQUIRE(serving.is_told());
  CHECK(serving.program.select("SELECT 1 FROM orders")["error"] == "RELATION_NOT_ALLOWED");
  CHECK(serving.program.call("how_many")["status"] == "ok");
  CHECK(serving.logs(R"("tenant":"2")"));
  kill(serving.program.pid(), SIGTERM);
  CHECK(serving.program.exit_status() == 0);
}

TEST_CASE("A call in flight keeps the old catalog, whose connections then close", "[reload]") {
  Serving serving("serve", "tenant:\nlimits: {query_timeout_ms: 60000}\n");
  serving.database.run("BEGIN; LOCK agent.orders");
  serving.program.send_select("SELECT count(*) AS n FROM orders");
  std::string backend;
  REQUIRE(eventually([&] {
    const auto waiting = serving.database.rows(
        "SELECT pid FROM pg_locks l JOIN pg_database d ON d.oid = l.database "
        "WHERE NOT granted AND datname = current_database()");
    if (!waiting.empty()) backend = waiting[0][0];
    return !waiting.empty();
  }));
  serving.hang_up_with(catalog_of("customers"));
  REQUIRE(serving.is_told());
  CHECK(serving.view() == "agent.customers");
  serving.database.run("COMMIT");
  CHECK(tool_result(serving.program.receive())["rows"][0]["n"] == 800);
  CHECK(eventually(
      [&] { return serving.database.rows("SELECT 1 FROM pg_stat_activity WHERE pid = " + backend).empty(); }));
}

TEST_CASE("--watch sees each way of changing a file", "[reload]") {
  Serving serving;
  const auto now_serves = [&](const std::string& view) {
    return serving.is_told() && serving.view() == "agent." + view;
  };

  const fs::file_time_type written = fs::last_write_time(serving.file);
  write_file(serving.file, catalog_of("ORDERZ"));
  fs::last_write_time(serving.file, written);
  std::ofstream(serving.file, std::ios::app).close();
  CHECK(now_serves("orderz"));

  write_file(serving.folder / "saved", catalog_of("renamed"));
  fs::rename(serving.folder / "saved", serving.file);
  CHECK(now_serves("renamed"));

  for (const char* name : {"linked", "relinked"}) {
    write_file(serving.folder / name, catalog_of(name));
    serving.swap_link(serving.file, serving.folder / name);
    CHECK(now_serves(name));
  }

  fs::create_directory(serving.folder / "second");
  write_file(serving.folder / "second/catalog.yaml", catalog_of("moved"));
  serving.swap_link(serving.folder / "current", "second");
  CHECK(now_serves("moved"));
}

TEST_CASE("A bad or missing file is logged, and leaves the catalog in force", "[reload]") {
  Serving serving;
  write_file(serving.file, catalog_of("customers") + "limts: {}\n");
  CHECK(serving.logs("stays in force: " + serving.file.string() + ":4: unknown key"));
  fs::remove(serving.file);
  CHECK(serving.logs("is missing"));
  serving.program.send("tools/call", {{"name", "list_views"}});
  CHECK(tool_result(serving.program.receive())["views"][0]["name"] == "agent.orders");

  write_file(serving.file, catalog_of("customers"));
  REQUIRE(serving.is_told());
  CHECK(serving.view() == "agent.customers");
}

TEST_CASE("a watch waits for a writer that pauses, for up to ten seconds", "[reload][linux]") {
  base::MovableTime time;
  const Database database;
  const fs::path file = database.folder() / "catalog.yaml";
  write_file(file, catalog_of("orders"));
  os::FileWatch watch(file);
  std::ofstream writer(file);
  writer << catalog_of("customers") << std::flush;
  CHECK(!watch.poll());
  time.advance(std::chrono::seconds(1));
  CHECK(!watch.poll());

  SECTION("the writer finishes") { writer.close(); }
  SECTION("the writer never does") { time.advance(std::chrono::seconds(9)); }
  CHECK(watch.poll());
}

TEST_CASE("SIGHUP ends a command that does not serve", "[reload]") {
  Database database;
  write_file(database.folder() / "catalog.yaml", catalog_of("orders") + "limits: {query_timeout_ms: 600000}\n");
  Program program({"query", "WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t) SELECT count(*) FROM t"},
                  {.environment = {{"DATABASE_URL", database.url()}}, .folder = database.folder()});
  REQUIRE(eventually([&] {
    return !database.rows("SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND usename = 'agent_ro'")
                .empty();
  }));
  kill(program.pid(), SIGHUP);
  CHECK(program.exit_status() == 1);
}

TEST_CASE("--watch needs a file", "[reload]") {
  const Finished finished = run({"demo", "--watch"});
  CHECK(finished.status == 2);
  CHECK(mentions(finished.log, "--catalog"));
}

}  // namespace
}  // namespace test::reload_test
