#include <pg_query.h>

#include "server/database/connection/connect.h"
#include "server/database/connection/pipeline.h"
#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace newer_sql_test {

using test::Json;
using test::mentions;

TEST_CASE("SQL newer than our parser gets a hint that says so, and what it advises works") {
  struct Case {
    int release;
    const char* newer;
    const char* advice;
    const char* older;
  };
  test::Database db;
  test::Server server(db.url());
  const int server_release = std::stoi(db.value("SHOW server_version_num")) / 10000;
  for (const Case& syntax : std::initializer_list<Case>{
           {16, "* FROM (SELECT 1)", "AS t", "* FROM (SELECT 1) AS t"},
           {16, "1_000", "decimal digits", "1000"},
           {16, "0x1F", "decimal digits", "31"},
           {16, "'{}' IS JSON OBJECT", "json_typeof", "json_typeof('{}') = 'object'"},
           {16, "json_object('a': 1)", "json_build_object", "json_build_object('a', 1)"},
           {16, "json_object('a' VALUE 1)", "json_build_object", "json_build_object('a', 1)"},
           {16, "json_objectagg('a': 1)", "json_object_agg", "json_object_agg('a', 1)"},
           {16, "json_array(1, 2)", "json_build_array", "json_build_array(1, 2)"},
           {16, "json_array(1 RETURNING jsonb)", "json_build_array", "json_build_array(1)"},
           {16, "json_arrayagg(1)", "json_agg", "json_agg(1)"},
           {17, "json_value('[7]', '$[0]' RETURNING int)", "jsonb_path_query_first",
            "jsonb_path_query_first('[7]', '$[0]')::int"},
           {17, "json_value('[7]', '$[0]')", "->>", "'[7]'::jsonb ->> 0"},
           {17, "json_query('[[7]]', '$[0]')", "jsonb_path_query_first", "jsonb_path_query_first('[[7]]', '$[0]')"},
           {17, "json_exists('[7]', '$[0]')", "jsonb_path_exists", "jsonb_path_exists('[7]', '$[0]')"},
           {17, "json_scalar(1)", "to_json", "to_json(1)"},
           {17, "json_serialize('[1]')", "::text", "'[1]'::json::text"},
           {17, "json('[1]')", "::json", "'[1]'::json"},
           {17, "a FROM JSON_TABLE('[{\"a\": 7}]', '$[*]' COLUMNS (a int)) t", "jsonb_to_recordset",
            "a FROM jsonb_to_recordset('[{\"a\": 7}]') t(a int)"},
           {17, "timestamptz 'epoch' AT LOCAL", "AT TIME ZONE", "timestamptz 'epoch' AT TIME ZONE 'UTC'"},
       }) {
    const Json newer = server.value(std::string("SELECT ") + syntax.newer);
    const Json older = server.value(std::string("SELECT ") + syntax.older);
    CAPTURE(syntax.newer, newer, older);
    CHECK(!older.contains("error"));
    if (syntax.release > PG_VERSION_NUM / 10000) {
      const std::string hint = newer.contains("hint") ? newer["hint"] : "";
      CHECK(mentions(hint, "came with PostgreSQL " + std::to_string(syntax.release)));
      CHECK(mentions(hint, syntax.advice));
    } else if (syntax.release <= server_release) {
      CHECK(newer == older);
    } else {
      CHECK((newer == older || newer["error"] == "INVALID_QUERY"));  // To an older server, json(x) is a cast.
    }
  }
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
