#include <utility>
#include <vector>

#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace values_test {

using test::Json;

namespace {

// Each of these would change how a statement is read or a value is printed.
constexpr const char* hostile_role = R"(
DO $$ BEGIN CREATE ROLE hostile LOGIN IN ROLE agent_ro; EXCEPTION WHEN duplicate_object THEN END $$;
ALTER ROLE hostile SET DateStyle = 'German, MDY';
ALTER ROLE hostile SET IntervalStyle = 'sql_standard';
ALTER ROLE hostile SET TimeZone = 'Asia/Kathmandu';
ALTER ROLE hostile SET extra_float_digits = -10;
ALTER ROLE hostile SET standard_conforming_strings = off;
ALTER ROLE hostile SET bytea_output = 'escape';
ALTER ROLE hostile SET client_encoding = 'LATIN1';
ALTER ROLE hostile SET quote_all_identifiers = on;
ALTER ROLE hostile SET search_path = agent;
)";

constexpr const char* own_types = R"(
CREATE DOMAIN agent.cents AS bigint;
CREATE DOMAIN agent.price AS agent.cents;
CREATE DOMAIN agent.moment AS timestamptz;
CREATE DOMAIN agent.pair AS integer[];
CREATE DOMAIN agent.document AS jsonb;
CREATE TYPE agent.mood AS ENUM ('glad', 'so, so');
CREATE TYPE agent.address AS (street text, number integer);
CREATE VIEW agent.typed AS SELECT
  5::agent.price AS price, 9007199254740993::agent.cents AS big, ARRAY[1, NULL]::agent.price[] AS prices,
  '2026-01-01 00:05+00'::agent.moment AS moment, ARRAY['{1,2}'::agent.pair, '{3}'::agent.pair] AS pairs,
  '{"a": 1}'::agent.document AS document, 'glad'::agent.mood AS mood, ARRAY['so, so']::agent.mood[] AS moods,
  ROW('Main St', 7)::agent.address AS address, ROW(NULL, NULL)::agent.address AS blank,
  ARRAY[ROW('A', 1)::agent.address] AS addresses, '{(1,1),(0,0);(3,3),(2,2)}'::box[] AS boxes, 1.5::money AS cash;
GRANT SELECT ON agent.typed TO agent_ro;
)";

const std::string catalog = "version: 1\nviews: [{name: agent.typed}]\n";

// Pairs of an expression and its JSON. The text is compared, since parsing it could hide a rounded number.
using Cases = std::vector<std::pair<std::string, std::string>>;

void check_values(const Cases& cases, const std::string& timezone = "UTC") {
  test::Database db(std::string(hostile_role) + own_types);
  for (const char* role : {"agent_ro", "hostile"}) {
    test::Server server(db.url(role), catalog + "results: {row_format: arrays, timezone: " + timezone + "}");
    for (const auto& pair : cases) {
      const std::string sql = "SELECT " + pair.first + " FROM typed";
      const std::string result = server.service().call("run_select", {{"sql", sql}}, {server.caller()}).json();
      CAPTURE(role, sql, result);
      CHECK(Json::accept(result));
      CHECK(result.substr(result.find("\"rows\":") + 7) == "[[" + pair.second + "]]}");
    }
  }
}

}  // namespace

TEST_CASE("no number is rounded") {
  check_values({
      {"(-32768)::smallint", "-32768"},
      {"2147483647", "2147483647"},
      {"9007199254740991", "9007199254740991"},
      {"-9007199254740991", "-9007199254740991"},
      {"9007199254740992", R"("9007199254740992")"},
      {"-9007199254740992", R"("-9007199254740992")"},
      {"9223372036854775807", R"("9223372036854775807")"},
      {"1.50", R"("1.50")"},
      {"7::numeric", R"("7")"},
      {"123456789012345678901234567890.000000001", R"("123456789012345678901234567890.000000001")"},
      {"'NaN'::numeric, '-Infinity'::numeric", R"("NaN","-Infinity")"},
      {"0.1::float8 + 0.2::float8", "0.30000000000000004"},
      {"1.1::real", "1.1"},
      {"1e308::float8, 5e-324::float8", "1e+308,5e-324"},
      {"'-0'::float8", "-0.0"},
      {"'NaN'::float8, 'Infinity'::real, '-Infinity'::float8", R"("NaN","Infinity","-Infinity")"},
  });
}

TEST_CASE("dates and times are ISO 8601") {
  check_values({
      {"'2026-01-01 01:05+01'::timestamptz", R"("2026-01-01T00:05:00+00:00")"},
      {"'2026-01-01 00:05'::timestamptz", R"("2026-01-01T00:05:00+00:00")"},
      {"'2026-01-01 00:05 EST'::timestamptz", R"("2026-01-01T05:05:00+00:00")"},
      {"'2026-01-01 00:05:00.000001'::timestamp", R"("2026-01-01T00:05:00.000001")"},
      {"'01/02/2026'::date", R"("2026-01-02")"},
      {"'23:59:59.5'::time, '24:00'::time", R"("23:59:59.5","24:00:00")"},
      {"'12:00+02'::timetz, '12:00-03:30'::timetz", R"("12:00:00+02","12:00:00-03:30")"},
      {"'1 month 2 days'::interval", R"("P1M2D")"},
      {"'-1 day 2 hours'::interval, '0'::interval", R"("P-1DT2H","PT0S")"},
      {"'infinity'::date, '-infinity'::timestamptz", R"("infinity","-infinity")"},
      {"'0001-12-31 BC'::date", R"("0000-12-31")"},
      {"'0044-03-15 12:00 BC'::timestamp", R"("-0043-03-15T12:00:00")"},
      {"'0044-03-15 12:00+00 BC'::timestamptz", R"("-0043-03-15T12:00:00+00:00")"},
      {"'12026-01-01'::date", R"("+12026-01-01")"},
  });
}

TEST_CASE("moments are read and shown in the catalog's zone") {
  check_values(
      {
          {"'2026-01-01 00:05+00'::timestamptz", R"("2025-12-31T20:35:00-03:30")"},
          {"'2026-07-01 00:05'::timestamptz", R"("2026-07-01T00:05:00-02:30")"},
          {"'1800-01-01 12:00+00'::timestamptz", R"("1800-01-01T08:29:08-03:30:52")"},
          {"'2026-01-01 00:05'::timestamp", R"("2026-01-01T00:05:00")"},
      },
      "America/St_Johns");
}

TEST_CASE("JSON is given as itself, and loses nothing") {
  const std::string deep = std::string(101, '[') + std::string(101, ']');
  check_values({
      {R"('{"a": [1, 2.5, true, null], "b": "x y"}'::jsonb)", R"({"a":[1,2.5,true,null],"b":"x y"})"},
      {"E'{ \"b\" :\\n\\t1,\\r \"a\": -1.50E+2 }'::json", R"({"b":1,"a":-1.50E+2})"},
      {R"('"text"'::json, '3'::jsonb, 'null'::json, 'false'::json)", R"("text",3,null,false)"},
      {"'[9007199254740991, 9007199254740993]'::jsonb", R"([9007199254740991,"9007199254740993"])"},
      {"'[0.1, 0.10000000000000000001, 1e999, 1e-999, 0.0]'::json",
       R"([0.1,"0.10000000000000000001","1e999","1e-999",0.0])"},
      {R"('["\"1\\", "12345678901234567890"]'::json)", R"(["\"1\\","12345678901234567890"])"},
      {R"('"\ud83d\ude00 \u0000"'::json)", R"("\ud83d\ude00 \u0000")"},
      // Clients' parsers would fail on these two, so they come as text.
      {R"('["\ud83d"]'::json)", R"("[\"\\ud83d\"]")"},
      {"'" + deep + "'::jsonb", '"' + deep + '"'},
  });
}

TEST_CASE("arrays follow the same rules, nested") {
  check_values({
      {"'{1,NULL,9007199254740993}'::bigint[]", R"([1,null,"9007199254740993"])"},
      {"'{{1.0,2},{3,4}}'::numeric[]", R"([["1.0","2"],["3","4"]])"},
      {"'{}'::text[], NULL::text[]", "[],null"},
      {"'[0:1]={t,f}'::boolean[]", "[true,false]"},
      {R"(ARRAY['NULL', NULL, '', 'a,b', '{"}', 'c\d', ' ñ '])", R"(["NULL",null,"","a,b","{\"}","c\\d"," ñ "])"},
      {"'{NaN,1.5}'::float8[]", R"(["NaN",1.5])"},
      {"ARRAY['2026-01-01 00:05+00'::timestamptz]", R"(["2026-01-01T00:05:00+00:00"])"},
      {R"(ARRAY['{"a": "b\"c"}'::jsonb, '[1]', 'null', NULL])", R"([{"a":"b\"c"},[1],null,null])"},
      {R"(ARRAY['\x00ff'::bytea])", R"(["\\x00ff"])"},
      {"boxes", R"x(["(1,1),(0,0)","(3,3),(2,2)"])x"},
  });
}

TEST_CASE("a domain is its base type, and an enum or a composite is text") {
  check_values({
      {"price, big, prices", R"(5,"9007199254740993",[1,null])"},
      {"moment, document", R"("2026-01-01T00:05:00+00:00",{"a":1})"},
      {"pairs, pairs[1]", "[[1,2],[3]],[1,2]"},
      {"mood, moods", R"("glad",["so, so"])"},
      {"address, blank, addresses", R"x("(\"Main St\",7)","(,)",["(A,1)"])x"},
      {"ROW(1, 'a b')", R"x("(1,\"a b\")")x"},
  });
}

TEST_CASE("other values keep PostgreSQL's text form") {
  check_values({
      {"true, false, NULL, NULL::integer, ''", R"(true,false,null,null,"")"},
      {"1 = NULL", "null"},
      {R"('a\b', E'\t\n\x01"', 'é😀')", R"("a\\b","\t\n\u0001\"","é😀")"},
      {R"('\x00ff'::bytea)", R"("\\x00ff")"},
      {"'ab'::char(4)", R"("ab  ")"},
      {"'10.0.0.1'::inet", R"("10.0.0.1")"},
      {"'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'::uuid", R"("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11")"},
      {"int4range(1, 5), B'101', cash", R"x("[1,5)","101","$1.50")x"},
  });
}

TEST_CASE("columns come with their types, and no two share a name") {
  test::Database db(own_types);
  test::Server server(db.url(), catalog);

  CHECK(server.select("SELECT 1 AS id, 2 AS id, 3 AS id_2, 4 AS id")["rows"][0] ==
        Json{{"id", 1}, {"id_3", 2}, {"id_2", 3}, {"id_4", 4}});
  CHECK(server.select(R"(SELECT 1, 2, 'x' AS "a""\b")")["rows"][0] ==
        Json{{"?column?", 1}, {"?column?_2", 2}, {"a\"\\b", "x"}});
  CHECK(server.select("SELECT FROM typed")["rows"] == Json::parse("[{}]"));
  CHECK(server.select("SELECT 1.5 AS a, moods FROM typed WHERE false") == Json::parse(R"({
    "status": "ok", "row_count": 0, "truncated": false, "rows": [],
    "columns": [{"name": "a", "type": "numeric"}, {"name": "moods", "type": "agent.mood[]"}]})"));
}

}  // namespace values_test
