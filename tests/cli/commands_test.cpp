#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace commands_test {

using test::Finished;
using test::Json;
using test::mentions;

namespace {

// A user's shell: in a folder with the demo's catalog, and with the variables that it names.
struct Shell {
  Shell() { test::write_file(db.folder() / "catalog.yaml", test::source_file("catalog.yaml")); }

  Finished run(const std::vector<std::string>& arguments) const {
    return test::run(arguments, {{{"DATABASE_URL", db.url()}, {"TENANT_ID", "1"}, {"HOME", db.folder()}}, db.folder()});
  }

  test::Database db;
};

}  // namespace

TEST_CASE("--help and --version need no catalog") {
  const Finished help = test::run({"--help"}, {.folder = "/"});
  CHECK(help.status == 0);
  for (const char* word : {"serve", "demo", "call", "query", "--catalog"}) CHECK(mentions(help.output, word));
  CHECK(mentions(test::run({"query", "--help"}, {.folder = "/"}).output, "--json"));

  const Finished version = test::run({"--version"}, {.folder = "/"});
  CHECK(version.status == 0);
  CHECK(version.output == "mcp-readonly-sql " PROGRAM_VERSION "\n");
}

TEST_CASE("query prints a table, or the result object") {
  const Shell shell;
  const std::string sql = "SELECT id, name, NULL AS note FROM customers WHERE id <= 2 ORDER BY id";
  const Finished table = shell.run({"query", sql});
  CHECK(table.status == 0);
  CHECK(table.output ==
        "id  name              note\n"
        "--  ----------------  ----\n"
        "1   Acme Trading      NULL\n"
        "2   Borealis Trading  NULL\n"
        "(2 rows)\n");
  CHECK(mentions(table.log, R"("client":"shell")"));
  CHECK(Json::parse(shell.run({"query", "--json", sql}).output)["rows"][1]["name"] == "Borealis Trading");
  CHECK(mentions(shell.run({"query", "TABLE orders"}).output, "TRUNCATED: "));
  CHECK(shell.run({"query", "--", "-- a comment\nSELECT 1"}).status == 0);
}

TEST_CASE("a value cannot command the terminal") {
  const Finished finished = Shell().run({"query", R"(SELECT E'\x1b[2J\n\u202e' AS t)"});
  CHECK(mentions(finished.output, R"(\u001b[2J\n\u202e)"));
}

TEST_CASE("call runs any tool") {
  const Shell shell;
  CHECK(mentions(shell.run({"call", "list_views"}).output, "One row per customer."));
  const Finished described = shell.run({"call", "describe_view", R"({"name": "orders"})", "--json"});
  CHECK(described.status == 0);
  CHECK(Json::parse(described.output)["name"] == "agent.orders");
}

TEST_CASE("a refusal exits with 1") {
  const Shell shell;
  const Finished plain = shell.run({"query", "DELETE FROM orders"});
  CHECK(plain.status == 1);
  CHECK(plain.output.empty());
  CHECK(mentions(plain.log, "error: STATEMENT_BLOCKED"));

  const Finished json = shell.run({"query", "--json", "DELETE FROM orders"});
  CHECK(json.status == 1);
  CHECK(Json::parse(json.output)["error"] == "STATEMENT_BLOCKED");
  CHECK(shell.run({"query", "SELECT '\xff'"}).status == 1);
}

TEST_CASE("wrong usage or a bad catalog exits with 2, and says why") {
  const Shell shell;
  test::write_file(shell.db.folder() / "bad.yaml", "version: 1\nveiws: []\n");
  const auto check_misuse = [&](const std::vector<std::string>& arguments, const std::string& complaint) {
    const Finished finished = shell.run(arguments);
    CAPTURE(arguments, finished.log);
    CHECK(finished.status == 2);
    CHECK(finished.output.empty());
    CHECK(mentions(finished.log, complaint));
  };
  check_misuse({"qeury"}, "Did you mean query?");
  check_misuse({"--nonsense"}, "--nonsense");
  check_misuse({"query"}, "SQL");
  check_misuse({"call", "no_such_tool"}, "list_views");
  check_misuse({"call", "list_views", "{"}, "JSON object");
  check_misuse({"call", "list_views", "[]"}, "JSON object");
  check_misuse({"--catalog", "absent.yaml"}, "absent.yaml");
  check_misuse({"serve", "--catalog", "~/bad.yaml"}, "bad.yaml:2");

  std::filesystem::remove(shell.db.folder() / "catalog.yaml");
  check_misuse({}, "--catalog");
}

TEST_CASE("a catalog that merely lies in the folder cannot run a program") {
  const Shell shell;
  test::write_file(shell.db.folder() / "catalog.yaml",
                   "version: 1\nviews: [{name: agent.orders}]\nconnection: {password_command: [touch, ran]}");
  CHECK(shell.run({"query", "SELECT 1"}).status == 2);
  CHECK(!exists(shell.db.folder() / "ran"));
  CHECK(shell.run({"query", "SELECT 1", "--catalog", "catalog.yaml"}).status == 0);
  CHECK(exists(shell.db.folder() / "ran"));
}

}  // namespace commands_test
