#include "tests/support/catch.h"
#include "tests/support/program.h"

namespace csv_test {

using test::mentions;

namespace {

test::Finished csv_of(const test::Database& db, const std::string& sql, const std::string& limits = "") {
  test::write_file(db.folder() / "catalog.yaml", "version: 1\nviews: [{name: agent.orders}]\nlimits: {" + limits + "}");
  return test::run({"query", "--csv", sql}, {{{"DATABASE_URL", db.url()}}, db.folder()});
}

}  // namespace

TEST_CASE("query --csv prints the rows and nothing else") {
  const test::Database db;
  const test::Finished finished = csv_of(db, R"(
    SELECT -1 AS n, -1.50 AS "a,b", -2.5::float8 AS f, NULL AS nothing, '' AS empty, E'say "é"\nthen' AS t,
           ARRAY[1, 2] AS list, true AS yes)");
  CHECK(finished.status == 0);
  CHECK(finished.output ==
        "n,\"a,b\",f,nothing,empty,t,list,yes\n-1,-1.50,-2.5,,\"\",\"say \"\"é\"\"\nthen\",\"[1,2]\",true\n");
  CHECK(csv_of(db, "SELECT NULL AS lone").output == "lone\n\"\"\n");
  CHECK(csv_of(db, "SELECT 1 AS n WHERE false").output == "n\n");
}

TEST_CASE("text in a CSV stays text in a spreadsheet") {
  const test::Database db;
  CHECK(csv_of(db, R"(SELECT unnest(ARRAY['=1+1', '+1', '-1', '@a', ' =1', E'\tx', '＝1', 'a;=1', 'a=1']) AS "=h")")
            .output == "'=h\n'=1+1\n'+1\n'-1\n'@a\n' =1\n\"'\tx\"\n'＝1\n\"a;=1\"\na=1\n");
  CHECK(csv_of(db, "SELECT '-Infinity'::float8 AS f").output == "f\n'-Infinity\n");
}

TEST_CASE("a cut or a refusal goes to stderr, and not into the CSV") {
  const test::Database db;
  const test::Finished cut = csv_of(db, "SELECT generate_series(1, 9) AS n", "max_rows: 2");
  CHECK(cut.output == "n\n1\n2\n");
  CHECK(mentions(cut.log, "TRUNCATED: "));

  const test::Finished refused = csv_of(db, "DELETE FROM orders");
  CHECK(refused.status == 1);
  CHECK(refused.output.empty());
  CHECK(mentions(refused.log, "error: STATEMENT_BLOCKED"));
  CHECK(test::run({"query", "--csv", "--json", "SELECT 1"}).status == 2);
}

}  // namespace csv_test
