// The server's answers against those of a plain session of the same role, on a database where little is the default.

#include <cstdlib>

#include "server/database/connection/connect.h"
#include "tests/support/catch.h"
#include "tests/support/cluster_tools.h"
#include "tests/support/server.h"

namespace unusual_database_test {
namespace {

constexpr const char* unusual_settings = R"(
CREATE ROLE reader LOGIN;
ALTER DATABASE postgres SET lc_monetary = 'ja_JP.UTF-8';
ALTER DATABASE postgres SET lc_numeric = 'de_DE.UTF-8';
ALTER DATABASE postgres SET lc_time = 'de_DE.UTF-8';
ALTER DATABASE postgres SET DateStyle = 'SQL, DMY';
ALTER DATABASE postgres SET timezone_abbreviations = 'Australia';
ALTER DATABASE postgres SET transform_null_equals = on;
ALTER DATABASE postgres SET array_nulls = off;
ALTER DATABASE postgres SET default_text_search_config = 'pg_catalog.german';
ALTER ROLE reader SET search_path = "$user", "Our ""App"", v2", Extensions;)";

constexpr const char* unusual_schema = R"(
CREATE SCHEMA "Our ""App"", v2"; CREATE SCHEMA extensions; CREATE SCHEMA reader;
GRANT USAGE ON SCHEMA "Our ""App"", v2", extensions, reader TO reader;
SET search_path = "Our ""App"", v2", extensions;
CREATE EXTENSION citext SCHEMA extensions; CREATE EXTENSION cube SCHEMA extensions;
CREATE EXTENSION earthdistance SCHEMA extensions; CREATE EXTENSION tablefunc SCHEMA extensions;
CREATE COLLATION ignoring_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE DOMAIN address AS citext CHECK (VALUE LIKE '%@%');
CREATE TYPE plan AS ENUM ('free', 'paid');
CREATE TABLE people (id int, email address, city text COLLATE ignoring_case, code char(4), plan plan, fee money, born text);
INSERT INTO people VALUES (1, 'Ana@Example.org', 'KÖLN', 'ab', 'paid', 1500, '01/02/2000'),
                          (2, 'bob@example.org', 'köln', 'cd', 'free', 900, '03/01/2000'),
                          (3, 'ZOE@example.org', NULL, NULL, 'paid', NULL, NULL);
CREATE TABLE reader.staff AS SELECT 'ana@example.ORG'::citext AS email;

CREATE FUNCTION is_staff(citext) RETURNS boolean LANGUAGE plpgsql STABLE AS 'BEGIN RETURN $1 IN (TABLE staff); END';
CREATE FUNCTION is_insider(a citext) RETURNS boolean RETURN is_staff(a);
CREATE OPERATOR !!! (RIGHTARG = citext, FUNCTION = is_staff);
CREATE FUNCTION add_staff(int, citext) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN $1 + is_staff($2)::int; END';
CREATE AGGREGATE count_staff(citext) (sfunc = add_staff, stype = int, initcond = 0);
CREATE VIEW by_function AS SELECT id FROM people WHERE is_staff(email);
CREATE VIEW by_view AS TABLE by_function;
CREATE VIEW by_body AS SELECT id FROM people WHERE is_insider(email);
CREATE VIEW by_operator AS SELECT id FROM people WHERE !!! email;
CREATE VIEW by_aggregate AS SELECT count_staff(email) AS id FROM people;
CREATE VIEW by_string AS SELECT * FROM crosstab('SELECT 1, 1, count(*) FROM staff') AS t(id int, staff bigint);
CREATE TABLE by_policy AS SELECT id, email::text FROM people;
ALTER TABLE by_policy ENABLE ROW LEVEL SECURITY;
CREATE POLICY staff ON by_policy USING (is_staff(email::citext));
CREATE VIEW births AS SELECT id, born::date FROM people;
GRANT SELECT ON ALL TABLES IN SCHEMA "Our ""App"", v2", reader TO reader;)";

std::string catalog_with(const std::vector<std::string>& named_queries) {
  test::Json catalog{{"version", 1},
                     {"allow", {{"functions", {"extensions.ll_to_earth", "extensions.earth_distance"}}}}};
  for (const std::string view : {"people", "by_function", "by_view", "by_body", "by_operator", "by_aggregate",
                                 "by_string", "by_policy", "births"}) {
    catalog["views"].push_back({{"name", R"("Our ""App"", v2".)" + view}});
  }
  for (const std::string& sql : named_queries) {
    catalog["queries"].push_back({{"name", "q" + std::to_string(catalog["queries"].size())},
                                  {"description", "A test."},
                                  {"parameters", {{{"name", "value"}, {"type", "text"}}}},
                                  {"sql", sql}});
  }
  return catalog.dump();
}

// One text for all of a statement's rows.
std::string as_text(const std::string& sql) {
  return "SELECT coalesce(string_agg(r::text, ' ' ORDER BY r::text), 'none') AS answer FROM (" + sql + ") r";
}

struct UnusualDatabase {
  UnusualDatabase() {
    for (const std::string locale : {"ja_JP", "de_DE"}) {
      test::run_beside(cluster, {"localedef", "-i", locale, "-f", "UTF-8", "./" + locale + ".UTF-8"});
    }
    cluster.stop();
    setenv("LOCPATH", (cluster.folder().string() + ":/usr/lib/locale").c_str(), 1);
    cluster.start();
    unsetenv("LOCPATH");
    database::connect({cluster.url()})->run_script(unusual_settings);
    database::connect({cluster.url()})->run_script(unusual_schema);
  }

  demo::PrivateCluster cluster;
  std::string url = cluster.url("postgres", "reader");
};

const std::vector<std::string> statements{
    "SELECT fee, fee::numeric, fee > 1000::money, '￥2,000'::money FROM people",
    "SELECT to_char(1234.5, '9G999D9 L'), to_number('1.234,5', '9G999D9'), to_char(date '2026-03-01', 'TMMonth')",
    "SELECT extract(month FROM born), born < '02/02/2000' FROM births",
    "SELECT extract(epoch FROM '2026-01-01 00:00 EST'::timestamptz)",
    "SELECT id, '{NULL}'::text[] FROM people WHERE city = NULL",
    "SELECT to_tsvector('Häuser'), to_tsvector('english'::regconfig, 'houses')",
    "SELECT count(DISTINCT city), max(email), count(*) FILTER (WHERE city = 'Köln') FROM people",
    "SELECT id FROM people WHERE email = 'zoe@EXAMPLE.org'::address AND plan > 'free'::plan",
    "SELECT round(earth_distance(ll_to_earth(52.5, 13.4), ll_to_earth(48.1, 11.6)))",
    "TABLE by_function",
    "TABLE by_view",
    "TABLE by_body",
    "TABLE by_operator",
    "TABLE by_aggregate",
    "TABLE by_string",
    "TABLE by_policy",
};

// Each with its argument, which the plain session gets as a literal.
const std::vector<std::pair<std::string, std::string>> with_parameter{
    {"SELECT id FROM people WHERE email = $1", "ana@example.org"},
    {"SELECT id FROM people WHERE $1 IS NULL OR city = $1 OR $1 = email", "ANA@example.org"},
    {"SELECT id FROM people WHERE email = coalesce($1, email)", "zoe@example.org"},
    {"SELECT id FROM people WHERE email IN ($1, 'BOB@example.org')", "zoe@example.org"},
    {"SELECT id FROM people WHERE email LIKE $1", "ana%"},
    {"SELECT id FROM people WHERE email BETWEEN $1 AND 'c'", "a"},
    {"SELECT id FROM people WHERE (id, email) = (1, $1)", "ana@example.org"},
    {"SELECT $1 IN (SELECT email FROM people)", "ana@example.org"},
    {"SELECT CASE email WHEN $1 THEN id END FROM people", "ana@example.org"},
    {"SELECT plan = $1, count(*) FROM people p GROUP BY p.plan = $1", "paid"},
    {"SELECT concat($1, id) FROM people WHERE code = $1", "ab  "},
    {"SELECT id FROM people WHERE city = $1", "Köln"},
    {"SELECT id FROM people WHERE split_part(email::text, '@', 1) = $1 OR email = $1", "ANA@example.org"},
    {"SELECT coalesce(code, $1), count(*) FROM people GROUP BY 1 HAVING coalesce(code, $1) = 'ab'", "ab"},
    {"SELECT id FROM people WHERE $1 IN (born, code, email)", "cd"},
    {"SELECT id FROM people WHERE ROW($1::text, id) = ANY (ARRAY[ROW(born, id)])", "01/02/2000"},
    {"WITH p(e) AS (SELECT email FROM people) SELECT count(*) FROM (TABLE p) q WHERE e = $1", "ANA@example.org"},
    {"SELECT count(*) FROM people HAVING max(email) = $1", "zoe@example.org"},
};

std::string with_literal(std::string sql, const std::string& value) {
  for (std::size_t at = 0; (at = sql.find("$1")) != std::string::npos;) sql.replace(at, 2, '\'' + value + '\'');
  return sql;
}

}  // namespace

TEST_CASE("on an unusual database, every answer is the one that the role gets in a plain session") {
  const UnusualDatabase db;
  const auto plain = database::connect({db.url});
  std::vector<std::string> named_queries;
  named_queries.reserve(with_parameter.size());
  for (const auto& query : with_parameter) named_queries.push_back(as_text(query.first));
  test::Server server(db.url, catalog_with(named_queries));

  const auto compare = [&](const test::Json& result, const std::string& sql) {
    CAPTURE(sql, result);
    const std::string expected = test::value(*plain, as_text(sql));
    CHECK(expected != "none");
    CHECK(result.value("rows", test::Json()) == test::Json::array({{{"answer", expected}}}));
    // Advice reads no settings, and so takes `= NULL` for the mistake that it is without transform_null_equals.
    CHECK(result.contains("warnings") == test::mentions(sql, "= NULL"));
  };
  for (const std::string& sql : statements) compare(server.select(as_text(sql)), sql);
  for (std::size_t i = 0; i < with_parameter.size(); ++i) {
    const auto& [sql, value] = with_parameter[i];
    compare(server.call("q" + std::to_string(i), {{"value", value}}), with_literal(sql, value));
  }
  CHECK(server.value("SELECT fee FROM people WHERE id = 1") == "￥1,500");
  CHECK(server.value("SELECT born FROM births WHERE id = 1") == "2000-02-01");
  CHECK(server.call("q9", {{"value", "gold"}})["error"] == "INVALID_ARGUMENT");
}

}  // namespace unusual_database_test
