#include "server/database/inspect/builtin_types.h"

#include "policy/builtins/allowlists.h"
#include "policy/catalog/parameter.h"
#include "server/database/inspect/types.h"
#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace builtin_types_test {

using test::Json;

TEST_CASE("the types that are known beforehand are as the database has them") {
  test::Database db;
  const auto as_known = [](database::TypeId id) -> test::Cells {
    const database::Type& type = *database::builtin_type(id);
    return {type.name, type.is_fixed_width ? "t" : "f", {type.encoding.delimiter}};
  };
  const auto as_read = [&](const std::string& columns, database::TypeId id) {
    return db.rows("SELECT " + columns + " FROM pg_type WHERE oid = " + std::to_string(id)).at(0);
  };
  for (const database::BuiltinType& type : database::builtin_type_table) {
    CAPTURE(type.name);
    CHECK(as_read("typname, typarray", type.id) == test::Cells{std::string(type.name), std::to_string(type.array_id)});
    for (const database::TypeId id : {type.id, type.array_id}) {
      CHECK(as_read("format_type(oid, NULL), typlen BETWEEN 1 AND 64, typdelim", id) == as_known(id));
    }
  }
  for (const std::string_view name : policy::builtin_types()) {
    CAPTURE(name);
    CHECK(std::ranges::count(database::builtin_type_table, name, &database::BuiltinType::name) == 1);
  }
}

TEST_CASE("each type of parameter is known beforehand") {
  const std::vector<std::string> names = policy::parameter_type_names();
  REQUIRE(!names.empty());
  for (const std::string& name : names) {
    CAPTURE(name);
    CHECK(database::builtin_type(policy::find_parameter_type(name)->id) != nullptr);
  }
}

TEST_CASE("PostgreSQL's other types are read from the database") {
  test::Database db(R"(
    CREATE VIEW agent.rare AS SELECT '0/10'::pg_lsn AS place, ARRAY['pg_class'::regclass] AS tables, t AS whole
    FROM pg_type t WHERE typname = 'bool';
    GRANT SELECT ON agent.rare TO agent_ro)");
  test::Server server(db.url(), "version: 1\nviews: [{name: agent.rare}]");
  const Json result = server.select("SELECT place, tables, (whole).typlen FROM rare");
  CHECK(result["rows"] == Json::parse(R"([{"place": "0/10", "tables": ["pg_class"], "typlen": 1}])"));
  CHECK(result["columns"][1]["type"] == "regclass[]");
  CHECK(server.outcome("SELECT 'pg_authid'::regclass FROM rare") == "FUNCTION_NOT_ALLOWED");
}

}  // namespace builtin_types_test
