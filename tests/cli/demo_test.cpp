#include <sys/stat.h>

#include <algorithm>
#include <csignal>

#include "server/demo/programs.h"
#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace demo_test {

namespace fs = std::filesystem;

namespace {

// An empty folder that the demo takes for /tmp.
struct TemporaryFolder {
  explicit TemporaryFolder(const std::string& name = "demo test ")
      : path(fs::temp_directory_path() / (name + std::to_string(getpid()))) {
    create_directory(path);
    permissions(path, fs::perms::others_exec, fs::perm_options::add);  // Under root, the server runs as another user.
  }
  ~TemporaryFolder() { remove_all(path); }

  test::Program::Options options() const { return {{{"TMPDIR", path}, {"TENANT_ID", "1"}}, path}; }

  // A file does not count: ThreadSanitizer makes one here before the program runs.
  bool has_subfolder() const {
    return std::ranges::any_of(fs::directory_iterator(path), [](const auto& entry) { return entry.is_directory(); });
  }

  // PostgreSQL puts its process id first in this file.
  fs::path server_process() const {
    const fs::path file = fs::directory_iterator(path)->path() / "data/postmaster.pid";
    return "/proc/" + std::to_string(std::stoi(test::read_file(file)));
  }

  const fs::path path;
};

}  // namespace

TEST_CASE("the demo serves its sample data, and leaves nothing behind") {
  const TemporaryFolder folder;
  test::Program demo({"demo"}, folder.options());
  demo.initialize();
  CHECK(demo.select("SELECT count(*) FROM vw_expedientes_resumen WHERE estado = 'pendiente'")["rows"][0]["count"] ==
        40);
  const fs::path server = folder.server_process();
  REQUIRE(exists(server));

  SECTION("at the end of input") { demo.close_input(); }
  SECTION("on SIGTERM") { kill(demo.pid(), SIGTERM); }

  CHECK(demo.exit_status() == 0);
  CHECK(is_empty(folder.path));
  CHECK(!exists(server));
}

TEST_CASE("a demo that is stopped while it starts leaves nothing behind") {
  const TemporaryFolder folder;
  test::Program demo({"demo"}, folder.options());
  REQUIRE(test::eventually([&] { return folder.has_subfolder(); }));
  kill(demo.pid(), SIGTERM);
  CHECK(demo.exit_status() == 0);
  CHECK(is_empty(folder.path));
}

TEST_CASE("the demo works whatever TMPDIR is called", "[linux]") {
  const TemporaryFolder folder(GENERATE(std::string("a,b"), std::string("\"'\\ $x%@=\n\xff"), std::string(120, 'x')));
  test::Program::Options options = folder.options();
  if (test::mentions(folder.path, "x%")) options.environment["TMPDIR"] = ".";
  const test::Finished finished = test::run({"query", "--demo", "SELECT count(*) FROM orders"}, options);
  CAPTURE(folder.path, finished.log);
  CHECK(finished.status == 0);
  CHECK(is_empty(folder.path));
}

TEST_CASE("the next demo sweeps up after one that was killed, and after nothing else") {
  const TemporaryFolder folder;
  test::Program killed({"demo"}, folder.options());
  killed.initialize();
  const fs::path abandoned = fs::directory_iterator(folder.path)->path();
  test::Program living({"demo"}, folder.options());
  living.initialize();
  kill(killed.pid(), SIGKILL);
  killed.exit_status();
  REQUIRE(exists(abandoned / "data"));

  // Each lacks just one mark of an abandoned folder: the lock's file, the name, or being a folder.
  const fs::path unmarked = folder.path / "mcp-readonly-sql-backup";
  const fs::path renamed = folder.path / "kept";
  const fs::path link = folder.path / "mcp-readonly-sql-linked";
  struct stat owner {};
  REQUIRE(stat(abandoned.c_str(), &owner) == 0);
  for (const fs::path& other : {unmarked, renamed}) {
    create_directory(other);
    REQUIRE(chown(other.c_str(), owner.st_uid, owner.st_gid) == 0);
  }
  copy_file(abandoned / "in-use.lock", renamed / "in-use.lock");
  create_directory_symlink(renamed, link);

  CHECK(test::run({"demo"}, folder.options()).status == 0);
  CHECK(!exists(abandoned));
  CHECK(exists(unmarked));
  CHECK(exists(link / "in-use.lock"));
  CHECK(living.select("SELECT 1")["status"] == "ok");
  living.close_input();
  CHECK(living.exit_status() == 0);
}

TEST_CASE("without PostgreSQL's programs, the demo says what to install") {
  const TemporaryFolder folder;
  test::Program::Options options = folder.options();
  options.environment["PG_BIN"] = folder.path;
  const test::Finished finished = test::run({"demo"}, options);
  CHECK(finished.status == 1);
  CHECK(test::mentions(finished.log, "install the package postgresql"));
  CHECK(is_empty(folder.path));
}

TEST_CASE("PostgreSQL's programs are found in the usual places, then by pg_config") {
  const TemporaryFolder folder;
  const auto install = [&](const std::string& release, std::initializer_list<const char*> programs) {
    create_directories(folder.path / release / "bin");
    for (const char* program : programs) test::write_file(folder.path / release / "bin" / program, "");
    return folder.path / release / "bin";
  };
  const fs::path pg_config = folder.path / "pg_config";
  test::write_file(pg_config, "#!/bin/sh\n[ $1 = --bindir ] && echo \"${0%/*}/own build/bin\"");
  permissions(pg_config, fs::perms::owner_all);
  const auto found = [&] { return demo::find_programs({}, {folder.path / "release-"}, pg_config); };

  install("own build", {"initdb"});  // A package of clients.
  CHECK(found().empty());
  const fs::path own_build = install("own build", {"postgres"});
  CHECK(found() == own_build);
  install("release-14", {"initdb", "postgres"});
  const fs::path newest = install("release-17", {"initdb", "postgres"});
  install("release-18", {"psql"});
  CHECK(found() == newest);
}

TEST_CASE("every example in the demo's catalog runs without a warning") {
  test::Database db;
  test::Server server(db.url());
  std::size_t examples = 0;
  for (const policy::View& view : server.catalog().views) {
    for (const policy::Example& example : view.examples) CHECK(server.warnings(example.sql).empty());
    examples += view.examples.size();
  }
  CHECK(examples > 0);
}

}  // namespace demo_test
