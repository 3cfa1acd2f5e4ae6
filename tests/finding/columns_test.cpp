#include <fmt/core.h>

#include <set>

#include "server/service/instructions.h"
#include "tests/finding/library.h"
#include "tests/support/catch.h"

namespace columns_test {

using test::Json;
using test::mentions;

namespace {

constexpr const char* hub_tables = R"(
  CREATE TABLE hub (id int PRIMARY KEY);
  DO $$ BEGIN FOR i IN 1..150 LOOP
    EXECUTE format('CREATE TABLE spoke_%s (id int, hub_id int, %s)', i,
                   (SELECT string_agg('a_long_name_' || n || ' text', ', ') FROM generate_series(1, 20) n));
  END LOOP; END $$;
  GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro)";

std::string hub_catalog() {
  std::string yaml = "version: 1\nviews:\n  - {name: hub, key: [id]}\n";
  for (int i = 1; i <= 150; ++i) {
    yaml += fmt::format("  - {{name: spoke_{}, joins: [{{columns: [hub_id], references: hub}}]}}\n", i);
  }
  return yaml;
}

}  // namespace

TEST_CASE("list_views gives a small database whole") {
  const test::Database db(library::tables);
  test::Server server(db.url(), library::catalog);
  Json whole = server.call("list_views", {{"detail", "columns"}});
  CHECK(whole["views"][0] == Json::parse(R"x({
    "name": "public.book_loan", "description": "Who borrowed what.",
    "columns": ["id integer", "book_id integer", "member_id integer", "state text", "due timestamp(3)"],
    "key": ["id"], "values": {"state": ["OVERDUE", "RETURNED"]},
    "joins": ["public.book ON book_loan.book_id = book.id", "public.member ON book_loan.member_id = member.id"]})x"));
  CHECK(whole["views"][1]["columns"][1] == "barcode varchar(13)");
  CHECK(whole["views"][1]["columns"][3] == "\"SequelOf\" integer");
  CHECK(whole["views"][1]["values"]["binding"] == Json::array({"hardback", "paperback"}));
  CHECK(whole["views"][2]["columns"].size() == 3);
  CHECK(mentions(whole["views"][2]["columns"][2], "(masked)"));
  CHECK(!whole["views"][2].contains("values"));
  CHECK(whole["views"][4] == Json::parse(R"({"name": "public.vault", "columns": []})"));

  for (const Json& view : whole["views"]) {
    for (const std::string join : view.value("joins", Json::array())) {
      CHECK(server.outcome(fmt::format("SELECT 1 FROM {} JOIN {}", view["name"].get<std::string>(), join)) == "ok");
    }
  }
  const Json found = server.call("list_views", {{"detail", "columns"}, {"search", "isbn"}});
  CHECK(found["views"].at(0)["columns"] == whole["views"][1]["columns"]);
  CHECK(server.call("list_views", {{"detail", "everything"}})["error"] == "INVALID_ARGUMENT");
}

TEST_CASE("a list of columns is paged by size, and loses no view") {
  const test::Database db(hub_tables);
  for (const std::size_t limit : {1024U, 4096U, 1048576U}) {
    test::Server server(db.url(), hub_catalog() + fmt::format("limits: {{response_size_limit_bytes: {}}}", limit));
    for (const char* search : {"", "hub"}) {
      CAPTURE(limit, search);
      std::multiset<std::string> names;
      Json cursor;
      do {
        const Json page = server.call("list_views", {{"detail", "columns"}, {"search", search}, {"cursor", cursor}});
        CHECK(page.dump().size() <= std::min<std::size_t>(limit, 32768));
        for (const Json& view : page.at("views")) names.insert(view["name"].get<std::string>());
        cursor = page.value("next_cursor", Json());
      } while (!cursor.is_null());
      CHECK(names.size() == 151);
      CHECK(std::set(names.begin(), names.end()).size() == 151);
    }
  }
}

TEST_CASE("a view too wide for a page is cut, and says so") {
  const test::Database db(R"(
    DO $$ BEGIN EXECUTE (SELECT 'CREATE TABLE wide (' || string_agg('c' || n || ' text', ', ') || ')'
                         FROM generate_series(1, 500) n); END $$;
    GRANT SELECT ON wide TO agent_ro)");
  test::Server server(db.url(), "version: 1\nviews: [{name: wide}]\nlimits: {response_size_limit_bytes: 1024}");
  const Json page = server.call("list_views", {{"detail", "columns"}});
  CHECK(page.dump().size() <= 1024);
  CHECK(page["views"][0]["truncated"] == true);
  CHECK(page["views"][0]["columns"][0] == "c1 text");
}

TEST_CASE("describe_view gives nullability, indexes and a size, but none that reveals what is hidden") {
  const test::Database db(library::tables);
  test::Server server(db.url(), library::catalog);
  Json book = server.call("describe_view", {{"name", "book"}});
  CHECK(book["estimated_rows"] == 1234);
  CHECK(book["unique"] == Json::parse(R"([["barcode"]])"));
  CHECK(book["columns"][0] == Json::parse(R"({"name": "id", "type": "integer", "nullable": false, "indexed": true})"));
  CHECK(book["columns"][4] == Json::parse(R"({"name": "año", "type": "integer", "nullable": true})"));

  Json member = server.call("describe_view", {{"name", "member"}});
  CHECK(!member.contains("estimated_rows"));
  REQUIRE(member["columns"].size() == 3);
  member["columns"][2].erase("type");
  CHECK(member["columns"][2] == Json::parse(R"({"name": "tier", "masked": true})"));
  CHECK(!server.call("describe_view", {{"name", "category"}}).contains("estimated_rows"));

  test::Server for_tenants(db.url(), std::string(library::catalog) + "tenant: {setting: app.tenant_id}");
  CHECK(!for_tenants.call("describe_view", {{"name", "book"}}).contains("estimated_rows"));
}

TEST_CASE("a table whose policy hides rows has no size, even without a tenant") {
  const test::Database db(std::string(library::tables) +
                          "; ALTER TABLE book ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON book USING (id < 9)");
  test::Server server(db.url(), library::catalog);
  CHECK(!server.call("describe_view", {{"name", "book"}}).contains("estimated_rows"));
  CHECK(server.call("describe_view", {{"name", "book_loan"}})["estimated_rows"] == 5000);
}

TEST_CASE("a view whose hidden column was renamed lists no column, and is not found by one") {
  const test::Database db(std::string(library::tables) + "; ALTER TABLE member RENAME passphrase TO shibboleth");
  test::Server server(db.url(), library::catalog);
  CHECK(server.call("list_views", {{"detail", "columns"}})["views"][2]["columns"] == Json::array());
  CHECK(server.call("list_views", {{"search", "shibboleth"}})["views"] == Json::array());
  CHECK(server.call("describe_view", {{"name", "member"}})["error"] == "UNSAFE_SETUP");
}

TEST_CASE("describe_view lists no join twice") {
  const test::Database db(library::tables);
  test::Server server(db.url(), R"(
version: 1
views:
  - {name: book, key: [id], joins: [{columns: [SequelOf], references: book}, {columns: [id], references: category}]}
  - {name: category, key: [id], joins: [{columns: [id], references: book}]}
)");
  CHECK(server.call("describe_view", {{"name", "book"}})["joins"].size() == 2);
  CHECK(server.call("describe_view", {{"name", "category"}})["joins"].size() == 1);
}

TEST_CASE("a view that many others join stays small") {
  const test::Database db(hub_tables);
  test::Server server(db.url(), hub_catalog());
  const Json hub = server.call("describe_view", {{"name", "hub"}});
  CHECK(hub.dump().size() < 3000);
  CHECK(hub["joins"].size() == 20);
  CHECK(mentions(hub["more_joins"], "130 more"));
  CHECK(mentions(hub["more_joins"], "public.spoke_21"));
  CHECK(server.call("describe_view", {{"name", "spoke_150"}})["joins"][0]["view"] == "public.hub");
}

TEST_CASE("the model is told of the list of columns, and of further functions") {
  const test::Database db;
  test::Server server(db.url(), "version: 1\nviews: [{name: agent.orders}]\nallow: {functions: [public.similarity]}");
  const std::string instructions = service::instructions_for(server.service().catalogs());
  CHECK(mentions(instructions, "detail \"columns\""));
  CHECK(mentions(instructions, "functions: similarity."));
  CHECK(mentions(server.service().find_tool("run_select")->description, "functions: similarity."));
}

TEST_CASE("SQL in a Markdown fence gets a hint that says so") {
  const test::Database db;
  test::Server server(db.url());
  for (const char* sql : {"```sql\nSELECT 1\n```", "\n```\r\nSELECT 1;\r\n```\r\n", "~~~sql\nSELECT 1\n~~~",
                          "`SELECT 1`", "Here it is:\n```SQL\nSELECT 1\n```\nDone.", "SELECT 1\n```"}) {
    CAPTURE(sql);
    const Json error = server.select(sql);
    CHECK(error["error"] == "SYNTAX_ERROR");
    CHECK(mentions(error["hint"], "Markdown"));
  }
  CHECK(mentions(server.select("SELECT `id` FROM `orders`")["hint"], "backticks"));
  CHECK(server.value("SELECT '```sql'") == "```sql");
}

}  // namespace columns_test
