#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace registry_test {

using namespace test;

TEST_CASE("registry prints a row that loads into the table, and updates it", "[registry]") {
  Database db(source_file("sql/tool_registry.sql"));
  write_file(
      db.folder() / "catalog.yaml",
      source_file("catalog.yaml") + R"(registry: {visible_name: "Ana's \\ SQL", endpoint: "https://sql.example"})");
  const Program::Options options{.folder = db.folder()};
  const auto stored = [&] { return Json::parse(db.value("SELECT json_agg(r) FROM tool_registry r")); };

  db.run(run({"registry"}, options).output);
  const Json row = Json::parse(run({"registry", "--json"}, options).output);
  CHECK(stored() == Json::array({row}));
  CHECK(row["visible_name"] == "Ana's \\ SQL");
  CHECK(row["risk_level"] == "READ_ONLY");
  CHECK(row["response_size_limit_bytes"] == 32768);

  db.run(run({"registry", "--allow-actions"}, options).output);
  Json writing = row;
  writing.update({{"risk_level", "WRITE"}, {"requires_human_confirmation", true}});
  writing["required_scopes"].push_back("sql:act");
  CHECK(stored() == Json::array({writing}));
}

}  // namespace registry_test
