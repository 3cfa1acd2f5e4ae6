// What users stored with version 0.1.0 still works. They have such files, so those in 0.1.0/ never change:
//   catalog.yaml, golden.yaml        came with that version, which also accepts every_key.yaml
//   drafted.yaml, grants.sql         what its `init` and `grants` printed
//   audit_table.sql                  what its `audit --ddl` printed
//   audit.jsonl, audit_rows.sql      what it wrote to the file and to the table, for the same calls
//   audit_top.jsonl                  what its `audit --top --json` made of them
// Its ledger is in tests/actions/stored_result_test.cpp.

#include <sstream>

#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace first_version_test {

using test::Json;
using Arguments = std::vector<std::string>;

namespace {

std::string stored(const std::string& name) {
  std::string text = test::source_file("tests/compatibility/0.1.0/" + name);
  REQUIRE(!text.empty());
  return text;
}

std::vector<Json> json_lines(const std::string& text) {
  std::vector<Json> objects;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) objects.push_back(Json::parse(line));
  return objects;
}

// Later versions may add fields.
void check_each_has_the_fields_of(const std::vector<Json>& expected, const std::vector<Json>& found) {
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < expected.size(); ++i) {
    for (const auto& field : expected[i].items()) {
      CAPTURE(i, field.key());
      CHECK(found[i].at(field.key()) == field.value());
    }
  }
}

// A folder with this catalog, and the demo's database with that version's grants and audit table.
struct Installation {
  explicit Installation(const std::string& catalog) {
    db.run(stored("grants.sql"));
    db.run(stored("audit_table.sql"));
    test::write_file(db.folder() / "catalog.yaml", catalog);
  }

  // The output of a command that must succeed.
  std::string run(const Arguments& arguments) const {
    const test::Finished finished = test::run(arguments, {environment, db.folder()});
    CAPTURE(arguments, finished.output, finished.log);
    REQUIRE(finished.status == 0);
    return finished.output;
  }

  Json rows(const std::string& sql) const { return Json::parse(run({"query", "--json", sql})).at("rows"); }

  test::Database db;
  test::Environment environment{{"DATABASE_URL", db.url("first_reader")},
                                {"ACTIONS_DATABASE_URL", db.url("first_writer")},
                                {"AUDIT_URL", db.url("audit_writer")},
                                {"AUDITOR_URL", db.url("postgres")},
                                {"TENANT_ID", "1"}};
};

// The trail that `audit` reads with these options gives the stored events back, and takes a new one after them.
void check_trail_goes_on(const Installation& installation, const Arguments& options) {
  const auto audit = [&](Arguments arguments) {
    arguments.insert(arguments.begin(), {"audit", "--json"});
    arguments.insert(arguments.end(), options.begin(), options.end());
    return json_lines(installation.run(arguments));
  };
  std::vector<Json> events = json_lines(stored("audit.jsonl"));
  check_each_has_the_fields_of(events, audit({}));
  check_each_has_the_fields_of(json_lines(stored("audit_top.jsonl")), audit({"--top"}));
  check_each_has_the_fields_of({events.at(2)}, audit({"--actor", "ben", "--decision", "POLICY_DENIED"}));

  installation.rows("SELECT 7");
  events.push_back({{"version", 1}, {"event", "mcp.call"}, {"sql", "SELECT 7"}});
  check_each_has_the_fields_of(events, audit({}));
}

}  // namespace

TEST_CASE("the first version's catalogs work with its grants") {
  const std::string file = GENERATE("catalog.yaml", "drafted.yaml");
  CAPTURE(file);
  Installation installation(stored(file));
  CHECK(test::mentions(installation.run({"check"}), "Errors: 0"));
  CHECK(installation.rows("SELECT count(*) FROM orders")[0]["count"] == 800);
  installation.environment["TENANT_ID"] = "2";
  CHECK(installation.rows("SELECT count(*) FROM orders")[0]["count"] == 400);
}

TEST_CASE("a catalog with every key of the first version works") {
  Installation installation(stored("every_key.yaml"));
  installation.environment.insert({{"SHOP_URL", installation.db.url("first_reader")}, {"SHOP", "1"}});
  const Json result = Json::parse(installation.run({"call", "first_orders", "--json", "--catalog", "catalog.yaml"}));
  CHECK(result.at("rows") == Json::parse(R"([[1, "2026-01-31T13:00:00+01:00"], [2, "2026-01-31T13:00:00+01:00"]])"));
  CHECK(result.at("truncated") == true);
  CHECK(json_lines(test::read_file(installation.db.folder() / "calls.jsonl")).size() == 1);
  CHECK(installation.db.value("SELECT event ->> 'tool' FROM audit_events") == "first_orders");
  CHECK(test::mentions(installation.run({"registry", "--catalog", "catalog.yaml"}), "'https://sql.example'"));
}

TEST_CASE("the first version's golden file scores as it did") {
  const Installation installation(stored("catalog.yaml"));
  test::write_file(installation.db.folder() / "golden.yaml", stored("golden.yaml"));
  CHECK(test::mentions(installation.run({"eval", "--no-model", "golden.yaml"}), "7 of 7 passed, and 5 without sql"));
}

TEST_CASE("the first version's audit file is read, and added to") {
  const Installation installation(stored("catalog.yaml") + "audit: {file: audit.jsonl}\n");
  const std::filesystem::path file = installation.db.folder() / "audit.jsonl";
  test::write_file(file, stored("audit.jsonl"));
  check_trail_goes_on(installation, {});
  CHECK(test::read_file(file).starts_with(stored("audit.jsonl")));
}

TEST_CASE("the first version's audit table is read, and added to") {
  Installation installation(stored("catalog.yaml") + "audit: {url_env: AUDIT_URL}\n");
  installation.db.run(stored("audit_rows.sql"));
  check_trail_goes_on(installation, {"--url-env", "AUDITOR_URL"});
}

}  // namespace first_version_test
