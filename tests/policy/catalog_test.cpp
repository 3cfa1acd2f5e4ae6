#include "policy/load/catalog_file.h"
#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace catalog_test {

using test::catalog_from;
using test::catalog_problem;
using test::mentions;

namespace {

const std::string smallest = "version: 1\nviews:\n  - name: agent.orders\n";

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::string digest(const policy::Catalog& catalog) {
  std::string text = catalog.description;
  for (const policy::View& view : catalog.views)
    text += view.name + view.description + view.grain + view.columns.at(0).values.back();
  for (const policy::NamedQuery& query : catalog.queries)
    text += query.name + query.sql.substr(0, query.sql.find_last_not_of('\n'));
  return text;
}

}  // namespace

TEST_CASE("a catalog needs only a version and names") {
  const policy::Catalog catalog = catalog_from(smallest + "  - name: Agent.\"Trámites \"\"26\"\"\"\n  - name: order\n");
  CHECK(catalog.limits.max_rows == 500);
  CHECK(catalog.limits.response_bytes == 1048576);
  CHECK(catalog.connection.url_env == "DATABASE_URL");
  CHECK_FALSE(catalog.tenant);
  CHECK(catalog.views[1].id == policy::Name{"agent", "Trámites \"26\""});
  CHECK(catalog.views[2].name == "public.\"order\"");
  CHECK(catalog_from(smallest + "tenant:\n").tenant);
}

TEST_CASE("each mistake in a catalog names its file, line and cause") {
  struct Mistake {
    std::string added;
    int line;
    std::string says;
  };
  for (const Mistake& mistake : std::vector<Mistake>{
           {"limts: {}", 4, "did you mean \"limits\"?"},
           {"limits:\n  max_rows: 1\n  max_row: 5", 6, "did you mean \"max_rows\"?"},
           {"    descripton: x", 4, "did you mean \"description\"?"},
           {"    columns: {a: {description: one, two}}", 4, "text with a comma needs quotes"},
           {"version: 1", 4, "duplicate key \"version\""},
           {"limits:\n\tmax_rows: 1", 5, "a tab"},
           {"\tdescription: x", 4, "a tab"},
           {"description: \"\\é\"", 4, "unknown escape character: \uFFFD;"},
           {"limits: {query_timeout_ms: 5s}", 4, "no unit; found \"5s\""},
           {"limits:\n  max_rows: 1,000", 5, "plain digits"},
           {"limits: {max_rows: 0}", 4, "from 1 to"},
           {"limits: {max_cost: .inf}", 4, "a number above 0"},
           {"limits: 5", 4, "key: value"},
           {"    key: id", 4, "must be a list"},
           {"    bypasses_rls: maybe", 4, "true or false"},
           {"    columns: {a: {values: [x, null]}}", 4, "reads as null"},
           {"    joins: [{columns: [a], references: order}]", 4, "did you mean agent.orders?"},
           {"    joins: [{columns: [a], references: orders}]", 4, "give that view a key"},
           {"    key: [a, b]\n    joins: [{columns: [a], references: orders}]", 5, "one column for each"},
           {"  - name: AGENT.ORDERS", 4, "listed twice"},
           {"  - name: agent.my view", 4, "double quotes"},
           {"  - description: x", 4, "\"name\" is required"},
           {"results: {timezone: \"+02:00\"}", 4, "must name a zone"},
           {"results: {row_format: csv}", 4, "objects, arrays"},
           {"tenant: {setting: role}", 4, "with a dot"},
           {"allow: {functions: [similarity]}", 4, "public.similarity"},
           {"allow: {functions: [pg_catalog.set_config]}", 4, "never be allowed"},
           {"allow: {functions: [public.dblink]}", 4, "never be allowed"},
           {"allow: {operators: [\"%\"]}", 4, "its schema, a dot"},
           {"free_form_sql: false", 4, "no tool"},
           {"description: caf\xE9", 4, "save the file as UTF-8"},
           {"description: a: b", 4, "holds a colon"},
           {"---\nversion: 1", 5, "second document"},
           {"description: &a [*a]", 4, "its own anchor"},
           {"description: " + std::string(100, '['), 4, "nests deeper"}}) {
    const std::string problem = catalog_problem(smallest + mistake.added + '\n');
    CAPTURE(mistake.added, problem);
    CHECK(problem.starts_with("catalog.yaml:" + std::to_string(mistake.line) + ": "));
    CHECK(mentions(problem, mistake.says));
  }
  CHECK(mentions(catalog_problem(""), "\"version\" is required"));
  CHECK(mentions(catalog_problem("version: 2\nfuture: x\nviews: []"), "version 1"));
}

TEST_CASE("a pasted connection string is refused without being echoed") {
  for (const std::string pasted :
       {"connection: {url_env: \"postgresql://u:hunter2@h/db\"}", "connection:\n  url_env: host=h password=hunter2",
        "connection: postgresql://u:hunter2@h/db", "connection:\n  url: postgresql://u:hunter2@h/db",
        "connection: {\"postgresql://u:hunter2@h/db\"}", "connection: {pool_size: \"u:hunter2@h\"}"}) {
    const std::string problem = catalog_problem(smallest + pasted);
    CAPTURE(pasted, problem);
    CHECK_FALSE(problem.empty());
    CHECK_FALSE(mentions(problem, "hunter2"));
  }
  CHECK(mentions(catalog_problem(smallest + "connection: {url_env: $URL}"), "name of an environment variable"));
}

TEST_CASE("a catalog loads the same however it was saved") {
  const std::string clean = test::source_file("catalog.yaml");
  const std::string expected = digest(catalog_from(clean));
  for (const std::string& saved :
       {"\xEF\xBB\xBF" + clean, replaced(clean, "\n", "\r\n"), clean.substr(0, clean.size() - 1),
        "---\n" + clean + "...\n", clean + "---\n", replaced(clean, "[id]\n", "[id] \t\n\n")}) {
    CHECK(digest(catalog_from(saved)) == expected);
  }
}

TEST_CASE("values stay the text that was typed, and anchors are followed") {
  const policy::Catalog catalog = catalog_from(R"(
version: 1
views:
  - &first
    name: 日本.注文
    key: [no]
    columns: {on: &shared {values: [NO, on, 1.10, 007, 0x1F, 1e3, "null", 2026-01-01]}}
  - {<<: *first, name: second, columns: {1: *shared}}
)");
  const std::vector<std::string> typed{"NO", "on", "1.10", "007", "0x1F", "1e3", "null", "2026-01-01"};
  CHECK(catalog.views[0].id.name == "注文");
  CHECK(catalog.views[0].notes_on("on")->values == typed);
  CHECK(catalog.views[1].notes_on("1")->values == typed);
  CHECK(catalog.views[1].key == std::vector<std::string>{"no"});
}

TEST_CASE("a catalog past its limits is refused") {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i)
    bomb += replaced(replaced("aN: &aN [*aM, *aM, *aM, *aM, *aM, *aM, *aM, *aM]\n", "N", std::to_string(i)), "M",
                     std::to_string(i - 1));
  CHECK(mentions(catalog_problem(bomb), "aliases expand the file past 64 MiB"));
  const test::Finished endless = test::run({"call", "list_views", "--catalog", "/dev/zero"});
  CHECK(endless.status == 2);
  CHECK(mentions(endless.log, "larger than 8 MiB"));
}

TEST_CASE("a catalog is found under ~, in a folder with spaces") {
  const test::Database db;
  create_directory(db.folder() / "my año");
  test::write_file(db.folder() / "my año/c.yaml", smallest);
  const test::Finished listed =
      test::run({"call", "list_views", "--catalog", "~/my año/c.yaml"}, {{{"HOME", db.folder()}}});
  CHECK(listed.status == 0);
  CHECK(mentions(listed.output, "agent.orders"));
}

}  // namespace catalog_test
