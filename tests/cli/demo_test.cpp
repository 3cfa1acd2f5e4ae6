#include <csignal>

#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace fs = std::filesystem;

namespace {

// An empty folder that the demo takes for /tmp.
struct TemporaryFolder {
  TemporaryFolder() {
    create_directory(path);
    permissions(path, fs::perms::others_exec, fs::perm_options::add);  // Under root, the server runs as another user.
  }
  ~TemporaryFolder() { remove_all(path); }

  test::Program::Options options() const { return {{{"TMPDIR", path}, {"TENANT_ID", "1"}}, path}; }

  // PostgreSQL puts its process id first in this file.
  fs::path server_process() const {
    const fs::path file = fs::directory_iterator(path)->path() / "data/postmaster.pid";
    return "/proc/" + std::to_string(std::stoi(test::read_file(file)));
  }

  const fs::path path = fs::temp_directory_path() / ("demo test " + std::to_string(getpid()));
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
  REQUIRE(test::eventually([&] { return !is_empty(folder.path); }));
  kill(demo.pid(), SIGTERM);
  CHECK(demo.exit_status() == 0);
  CHECK(is_empty(folder.path));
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

TEST_CASE("every example in the demo's catalog runs without a warning") {
  test::Database db;
  test::Server server(db.url());
  for (const policy::View& view : server.service().catalog().views) {
    for (const policy::Example& example : view.examples) CHECK(server.warnings(example.sql).empty());
  }
}
