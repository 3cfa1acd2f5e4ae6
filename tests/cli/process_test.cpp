// The program as a process: its signals, its limits and its descriptors.

#include <fcntl.h>
#include <sys/file.h>

#include <csignal>
#include <fstream>

#include <unistd.h>
#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/gate.h"

namespace process_test {

using namespace test;

namespace {

struct Stage {
  explicit Stage(const std::string& settings = "") {
    write_file(db.folder() / "catalog.yaml", gate_catalog("limits: {query_timeout_ms: 60000}\n" + settings));
  }

  // `script` runs the program as "$@".
  Program::Options in_shell(const std::string& script = R"(exec "$@")") const {
    return {
        .environment = {{"DATABASE_URL", db.url()}}, .folder = db.folder(), .parent = {"/bin/sh", "-c", script, "sh"}};
  }

  Database db;
  Gate gate{db};
};

}  // namespace

TEST_CASE("a command that a signal stops never exits with 0, even if its audit write is blocked", "[process]") {
  Stage stage("audit: {file: audit.jsonl}");
  write_file(stage.db.folder() / "golden.yaml", "version: 1\nquestions: [{question: Q, sql: SELECT n FROM gate}]");
  const os::Descriptor trail(open((stage.db.folder() / "audit.jsonl").c_str(), O_CREAT | O_RDWR | O_CLOEXEC, 0600));
  REQUIRE(flock(trail.get(), LOCK_EX) == 0);
  using Words = std::vector<std::string>;
  Program program(GENERATE(Words{"eval", "--no-model", "golden.yaml"}, Words{"query", Gate::query}), stage.in_shell());
  REQUIRE(stage.gate.comes_to_hold(1));
  kill(program.pid(), GENERATE(SIGTERM, SIGHUP));
  CHECK(program.exit_status() == 1);
  CHECK(mentions(program.log(), "stopped before the end"));
}

TEST_CASE("a signal ends a command whose output nobody reads", "[process]") {
  const Stage stage;
  // Each control character is printed as six, and a pipe holds less than all of them.
  Program program({"query", "SELECT repeat(chr(127), 1000) FROM generate_series(1, 40)"}, stage.in_shell());
  program.line();
  kill(program.pid(), SIGTERM);
  CHECK(program.exit_status() == 128 + SIGTERM);
}

TEST_CASE("at the limit on a file's size, a call is refused and the server lives", "[process]") {
  const Stage stage("audit: {file: audit.jsonl}");
  write_file(stage.db.folder() / "audit.jsonl", std::string(4096, '\n'));
  Program server({}, stage.in_shell(R"(ulimit -f 4; exec "$@")"));
  server.initialize();
  CHECK(server.select("SELECT 1")["error"] == "AUDIT_UNAVAILABLE");
  write_file(stage.db.folder() / "audit.jsonl", "");
  CHECK(server.select("SELECT 1")["status"] == "ok");
}

TEST_CASE("a result that cannot be printed is a failure", "[process]") {
  const Stage stage;
  const char* script = GENERATE(R"(ulimit -f 4; exec "$@" > out)", R"(exec "$@" >&-)");
  const Finished finished =
      run({"query", "SELECT repeat('x', 999) FROM generate_series(1, 9)"}, stage.in_shell(script));
  CHECK(finished.status == 1);
  CHECK(mentions(finished.log, "could not be written"));
}

TEST_CASE("a closed standard input or stderr does no harm", "[process]") {
  const Stage stage;
  CHECK(run({"serve"}, stage.in_shell(R"(exec "$@" <&-)")).status == 0);
  CHECK(run({"serve"}, stage.in_shell(R"(exec "$@" <&- >&- 2>&-)")).status == 0);
  const Finished query = run({"query", "SELECT 6 * 7"}, stage.in_shell(R"(exec "$@" <&- 2>&-)"));
  CHECK(query.status == 0);
  CHECK(mentions(query.output, "42"));

  Program server({}, stage.in_shell(R"(exec "$@" 2>&-)"));
  server.initialize();
  CHECK(std::filesystem::read_symlink("/proc/" + std::to_string(server.pid()) + "/fd/2") == "/dev/null");
  for (int i = 0; i < 3; ++i) CHECK(server.select("SELECT 1")["status"] == "ok");
  server.close_input();
  CHECK(server.exit_status() == 0);
}

TEST_CASE("a deep statement does not depend on the default stack of a thread", "[process]") {
  const Stage stage;
  std::string sum = "1";
  for (int terms = 1; terms < 480; ++terms) sum += "+1";
  std::string too_deep = sum;
  while (too_deep.size() < 4000) too_deep += "+1";
  Program server({}, stage.in_shell(R"(ulimit -s 128; exec "$@")"));
  server.initialize();
  CHECK(server.select("SELECT " + sum + " AS n")["rows"][0]["n"] == 480);
  CHECK(server.select("SELECT " + too_deep)["error"] == "INPUT_TOO_LARGE");
}

TEST_CASE("a child process inherits no descriptor", "[process]") {
  const os::Descriptor inheritable(open("/dev/null", O_RDONLY));
  REQUIRE(inheritable.get() > 2);
  // The fourth is the listing's own.
  CHECK(os::ChildProcess({"ls", "/proc/self/fd"}, {}).finish(std::chrono::seconds(20)).output == "0\n1\n2\n3\n");
  CHECK_THROWS(os::ChildProcess({"/no/such/program"}, {}));
}

TEST_CASE("a child process gets its arguments as they are, and does not run in the wrong folder", "[process]") {
  const auto finish = [](const std::vector<std::string>& command, const os::ChildProcess::Options& options = {}) {
    return os::ChildProcess(command, options).finish(std::chrono::seconds(20));
  };
  CHECK(finish({"printf", "[%s]", "", "\"a b\""}).output == "[][\"a b\"]");
  CHECK(finish({"true"}).succeeded);
  CHECK(!finish({"false"}).succeeded);
  CHECK(!finish({"true"}, {.folder = "/no/such/folder"}).succeeded);
  CHECK_THROWS_WITH(finish({"no-such-program"}), "no-such-program is not on PATH");
}

TEST_CASE("what a library prints does not reach the client") {
  test::Database db;
  test::Client client(db, gate_catalog());
  std::ofstream("/proc/" + std::to_string(client.pid()) + "/fd/1", std::ios::app) << "Terminating process\n";
  CHECK(test::mentions(client.log(), "Terminating process"));
  CHECK(client.outcome("SELECT 1") == "ok");
}

}  // namespace process_test
