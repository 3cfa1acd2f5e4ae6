// Values that are equal and yet differ, as 0.2 and 0.20 do, must not let a condition split a view's group.

#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace test::loose_groups_test {
namespace {

TEST_CASE("A condition keeps or drops a view's rows, and does not change them") {
  const auto [type, first, second, condition] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"citext", "Ann", "ann", "k = 'Ann'::text"},
      {"citext", "Ann", "ann", "k::text = 'Ann'"},
      {"numeric", "0.20", "0.2", "k::text = '0.20'"},
  }));
  const std::string view =
      GENERATE("SELECT DISTINCT ON (k) k, n FROM t ORDER BY k, n DESC", "SELECT k, sum(n) AS n FROM t GROUP BY k",
               "SELECT k, sum(n) OVER (PARTITION BY k) AS n FROM t");
  const Database db("CREATE EXTENSION IF NOT EXISTS citext; CREATE TABLE t (k " + type +
                    ", n int); INSERT INTO t VALUES ('" + first + "', 7), ('" + second + "', 100); CREATE VIEW v AS " +
                    view + "; GRANT SELECT ON v TO agent_ro");
  Server server(db.url(), "version: 1\nviews: [{name: v}]");
  CAPTURE(view, condition);
  CHECK(server.value("SELECT count(*) FROM (SELECT n FROM v WHERE " + condition + " EXCEPT SELECT n FROM v) changed") ==
        0);
}

}  // namespace
}  // namespace test::loose_groups_test
