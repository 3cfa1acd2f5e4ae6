#include "server/database/connection/connect.h"
#include "server/database/connection/pipeline.h"
#include "tests/support/catch.h"
#include "tests/support/program.h"
#include "tests/support/server.h"

namespace newer_sql_test {

using test::Json;
using test::mentions;

TEST_CASE("SQL of later releases runs where the database has it, and is refused by one that does not") {
  struct Case {
    int release;
    const char* newer;
    const char* older;
  };
  test::Database db;
  test::Server server(db.url());
  const int server_release = std::stoi(db.value("SHOW server_version_num")) / 10000;
  for (const Case& syntax : std::initializer_list<Case>{
           {16, "* FROM (SELECT 1)", "* FROM (SELECT 1) AS t"},
           {16, "1_000", "1000"},
           {16, "0x1F", "31"},
           {16, "'{}' IS JSON OBJECT", "json_typeof('{}') = 'object'"},
           {16, "json_object('a': 1)", "json_build_object('a', 1)"},
           {16, "json_object('a' VALUE 1)", "json_build_object('a', 1)"},
           {16, "json_objectagg('a': 1)", "json_object_agg('a', 1)"},
           {16, "json_array(1, 2)", "json_build_array(1, 2)"},
           {16, "json_array(1 RETURNING jsonb)", "json_build_array(1)"},
           {16, "json_arrayagg(1)", "json_agg(1)"},
           {17, "json_value('[7]', '$[0]' RETURNING int)", "jsonb_path_query_first('[7]', '$[0]')::int"},
           {17, "json_value('[7]', '$[0]')", "'[7]'::jsonb ->> 0"},
           {17, "json_query('[[7]]', '$[0]')", "jsonb_path_query_first('[[7]]', '$[0]')"},
           {17, "json_exists('[7]', '$[0]')", "jsonb_path_exists('[7]', '$[0]')"},
           {17, "json_scalar(1)", "to_json(1)"},
           {17, "json_serialize('[1]')", "'[1]'::json::text"},
           {17, "json('[1]')", "'[1]'::json"},
           {17, "a FROM JSON_TABLE('[{\"a\": 7}]', '$[*]' COLUMNS (a int)) t",
            "a FROM jsonb_to_recordset('[{\"a\": 7}]') t(a int)"},
           {17, "timestamptz 'epoch' AT LOCAL", "timestamptz 'epoch' AT TIME ZONE 'UTC'"},
       }) {
    const Json newer = server.value(std::string("SELECT ") + syntax.newer);
    const Json older = server.value(std::string("SELECT ") + syntax.older);
    CAPTURE(syntax.newer, newer, older);
    CHECK(!older.contains("error"));
    if (syntax.release <= server_release) {
      CHECK(newer == older);
    } else {
      CHECK((newer == older || newer["error"] == "INVALID_QUERY"));  // To an older server, json(x) is a cast.
    }
  }
}

TEST_CASE("the constraints of release 18 are taken for what they say") {
  test::Database db;
  if (std::stoi(db.value("SHOW server_version_num")) < 180000) {
    SUCCEED("only release 18 has them");
    return;
  }
  db.run(R"(
    CREATE TABLE staff (id int PRIMARY KEY, boss int, team int NOT NULL); INSERT INTO staff VALUES (1, NULL, 1), (2, 1, 1);
    ALTER TABLE staff ADD NOT NULL boss NOT VALID;
    CREATE TABLE rooms (room int4range, open daterange, PRIMARY KEY (room, open WITHOUT OVERLAPS));
    CREATE TABLE stays (id int PRIMARY KEY, room int4range, open daterange, FOREIGN KEY (room, PERIOD open) REFERENCES rooms);
    GRANT SELECT ON ALL TABLES IN SCHEMA public TO agent_ro)");
  const std::string draft =
      test::run({"init", "--schema", "public", "--tables"}, {{{"DATABASE_URL", db.url()}}}).output;
  CHECK(mentions(draft, "key: [room, open]"));
  CHECK(!mentions(draft, "references:"));
  test::Server server(db.url(), draft);
  CHECK(server.warnings("SELECT id FROM staff WHERE id NOT IN (SELECT boss FROM staff)") == "NULL_COMPARISON");
  CHECK(server.warnings("SELECT id FROM staff WHERE id NOT IN (SELECT team FROM staff)").empty());
}

TEST_CASE("syntax that only the database refuses is put down to its release") {
  test::Database db;
  const auto hint_for = [&](const std::string& sql) -> std::string {
    const auto connection = database::connect({db.url()});
    database::Pipeline pipeline(*connection);
    pipeline.queue(sql, {}, {.author = database::Author::caller});
    try {
      pipeline.run();
    } catch (const database::SqlFailure& failure) {
      return database::explain(failure).hint;
    }
    return "no failure";
  };
  CHECK(mentions(hint_for("SELECT 1 FROM FROM"), "release of PostgreSQL"));
  CHECK(mentions(hint_for("SELECT 1 UNION SELECT 1, 2"), "Fix the statement"));
}

}  // namespace newer_sql_test
