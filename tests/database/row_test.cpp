#include "server/database/connection/row.h"

#include "server/database/connection/connect.h"
#include "tests/support/catch.h"
#include "tests/support/database.h"

#if __has_include(<catch2/matchers/catch_matchers.hpp>)
#include <catch2/matchers/catch_matchers.hpp>  // Catch2 3 has CHECK_THROWS_WITH there.
#endif

namespace row_test {

TEST_CASE("a row is read by name and type, and a slip in either throws") {
  const database::Row row = database::connect({test::cluster().url()})
                                ->query(R"(
    SELECT true AS yes, NULL::boolean AS unknown, 't' AS letter, -7 AS count, 4294967295::oid AS id,
           NULL::text AS nothing, to_json(ARRAY['a;b', '''tis', '', 'NULL']) AS names)")
                                .at(0);
  CHECK(row.flag("yes"));
  CHECK(row.number("count") == -7);
  CHECK(row.id("id") == "4294967295");
  CHECK(row.text("letter") == "t");
  CHECK((row.is_null("nothing") && row.text("nothing").empty()));
  CHECK(row.texts("names") == std::vector<std::string>{"a;b", "'tis", "", "NULL"});

  CHECK_THROWS_WITH(row.flag("yse"), "our own query has no column yse");
  CHECK_THROWS_WITH(row.flag("unknown"), "our own query's column unknown is NULL");
  CHECK_THROWS_WITH(row.flag("letter"), "our own query's column letter has another type");
  CHECK_THROWS_AS(row.text("yes"), std::logic_error);
  CHECK_THROWS_AS(row.number("letter"), std::logic_error);
  CHECK_THROWS_AS(row.id("count"), std::logic_error);
  CHECK_THROWS_AS(row.texts("letter"), std::logic_error);
}

}  // namespace row_test
