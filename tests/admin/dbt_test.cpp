#include "tests/admin/drafts.h"
#include "tests/support/catch.h"

namespace dbt_test {

using namespace test;

namespace {

Json model(const std::string& name, Json more = Json::object()) {
  more.update({{"resource_type", "model"}, {"name", name}, {"schema", "public"}});
  return more;
}

Json generic_test(const std::string& kind, const std::string& of, Json arguments, const Json& config = Json::object()) {
  arguments["model"] = "{{ get_where_subquery(" + of + ") }}";
  return {{"resource_type", "test"}, {"config", config}, {"test_metadata", {{"name", kind}, {"kwargs", arguments}}}};
}

Json manifest_of(const std::vector<Json>& nodes) {
  Json manifest{{"metadata", {{"dbt_schema_version", "https://schemas.getdbt.com/dbt/manifest/v12.json"}}},
                {"nodes", Json::object()}};
  for (const Json& node : nodes) manifest["nodes"]["node." + std::to_string(manifest["nodes"].size())] = node;
  return manifest;
}

Finished init_with(const Site& site, const std::string& manifest) {
  write_file(site.db.folder() / "manifest.json", manifest);
  return site.run_as("postgres", {"init", "--schema", "public", "--tables", "--dbt", "manifest.json"});
}

}  // namespace

TEST_CASE("init --dbt takes descriptions, and keys, joins and values from tests") {
  const Site site(R"(
    CREATE TABLE people (email text, nr int, phase text, level int, nick text, login text); CREATE TABLE raw_codes (code text);
    CREATE VIEW visits AS SELECT 1 AS who, 'a'::text AS how, 1 AS day; CREATE VIEW above AS SELECT nr FROM people)");
  Json manifest = manifest_of({
      model("clients",
            {{"alias", "people"},
             {"description", "Who buys.\n"},
             {"columns", {{"NR", {{"name", "NR"}, {"description", "Their number."}}}, {"gone", {{"name", "gone"}}}}}}),
      model("visits"),
      generic_test("unique", "ref('clients')", {{"column_name", "email"}}),
      generic_test("unique", "ref('clients')", {{"column_name", "nr"}}),
      generic_test("not_null", "ref('clients')", {{"column_name", "nr"}}),
      generic_test("unique", "ref('clients')", {{"column_name", "nick"}}, {{"where", "level > 1"}}),
      generic_test("unique", "ref('clients')", {{"column_name", "login"}}, {{"severity", "WARN"}}),
      generic_test("unique", "ref('clients')", {{"column_name", "nick || login"}}),
      generic_test("accepted_values", "ref('clients')", {{"column_name", "level"}, {"values", {1, 2}}}),
      generic_test("accepted_values", "source('raw', 'codes')", {{"column_name", "code"}, {"values", {"a"}}}),
      generic_test("unique_combination_of_columns", "ref('visits')", {{"combination_of_columns", {"who", "day"}}}),
      generic_test("relationships", "ref('visits')",
                   {{"column_name", "who"}, {"to", R"(ref("shop", "clients"))"}, {"field", "nr"}}),
      generic_test("relationships", "ref('visits')",
                   {{"column_name", "how"}, {"to", "source('raw', 'codes')"}, {"field", "code"}}),
  });
  manifest["sources"]["source.raw.codes"] = {{"resource_type", "source"},
                                             {"source_name", "raw"},
                                             {"name", "codes"},
                                             {"identifier", "raw_codes"},
                                             {"schema", "public"}};
  const policy::Catalog catalog = catalog_from(init_with(site, "\uFEFF" + manifest.dump()).output);
  const policy::View& people = view_in(catalog, "people");
  CHECK(people.description == "Who buys.");
  CHECK(people.notes_on("nr")->description == "Their number.");
  CHECK(people.keys() == std::vector<Names>{{"nr"}, {"email"}});
  CHECK(people.notes_on("level")->values == Names{"1", "2"});
  CHECK(view_in(catalog, "raw_codes").notes_on("code")->values == Names{"a"});
  CHECK(view_in(catalog, "above").key == Names{"nr"});
  CHECK(view_in(catalog, "visits").key == Names{"who", "day"});
  const Names joins = joins_in(catalog, "visits");
  CHECK(base::contains(joins, "visits.who = people.nr"));
  CHECK(base::contains(joins, "visits.how = raw_codes.code"));
}

TEST_CASE("init --dbt takes keys, joins and values from constraints") {
  const Site site("CREATE TABLE a (x int, y int, z text); CREATE TABLE b (p int, q int, r text, s text)");
  const Json of_a = Json::parse(R"json({
    "constraints": [{"type": "unique", "columns": ["z"]}, {"type": "primary_key", "columns": ["x", "y"]}]})json");
  const Json of_b = Json::parse(R"json({
    "constraints": [{"type": "foreign_key", "columns": ["q", "p"], "to": "ref('a')", "to_columns": ["y", "x"]},
                    {"type": "check", "expression": "s in ('on', 'off')"}, {"type": "check", "expression": "r not in ('')"}],
    "columns": {"r": {"name": "r", "constraints": [{"type": "foreign_key", "expression": "a (z)"}]}}})json");
  const policy::Catalog catalog =
      catalog_from(init_with(site, manifest_of({model("a", of_a), model("b", of_b)}).dump()).output);
  CHECK(view_in(catalog, "a").keys() == std::vector<Names>{{"x", "y"}, {"z"}});
  CHECK(joins_in(catalog, "b") == Names{"b.p = a.x AND b.q = a.y", "b.r = a.z"});
  REQUIRE(view_in(catalog, "b").columns.size() == 1);
  CHECK(view_in(catalog, "b").notes_on("s")->values == Names{"on", "off"});
}

TEST_CASE("init --dbt says why a file is of no use") {
  const Site site("CREATE TABLE a (x int)");
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "not a dbt manifest: Invalid JSON"},
           {"name: shop\n", "not a dbt manifest: Invalid JSON"},
           {"[1]", "no metadata.dbt_schema_version"},
           {R"({"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/catalog/v1.json"}, "nodes": {}})",
            "another of dbt's files"},
           {manifest_of({model("elsewhere")}).dump(), "none of the manifest's models (public.elsewhere)"}}) {
    const Finished refused = init_with(site, text);
    CAPTURE(refused.log);
    CHECK(refused.status != 0);
    CHECK(refused.output.empty());
    CHECK(mentions(refused.log, cause));
  }
  const Json odd = manifest_of({model("a", {{"columns", 7}, {"constraints", {1, nullptr, "x"}}, {"description", {1}}}),
                                3,
                                {{"resource_type", "test"}, {"test_metadata", "x"}}});
  CHECK(init_with(site, odd.dump()).status == 0);
}

}  // namespace dbt_test
