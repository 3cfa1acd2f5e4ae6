#include "policy/lineage/builtin_ids.h"

#include <fmt/format.h>

#include "policy/builtins/functions.h"
#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace test::builtin_ids_test {
namespace {

TEST_CASE("The ids by which node trees are read are those of this server") {
  Database db;
  const auto names = [&](const char* catalog, const char* name, const auto& ids) {
    return db.value(
        fmt::format("SELECT string_agg(DISTINCT {0}, ' ') || ' ' || ({1} - count(*)) FROM {2} WHERE oid IN ({3})", name,
                    ids.size(), catalog, fmt::join(ids, ", ")));
  };
  CHECK(names("pg_operator", "oprname", policy::equality_operator_ids) == "= 0");
  CHECK(db.value("SELECT count(*) FROM pg_operator WHERE oprname = '=' AND oid < 10000") ==
        std::to_string(policy::equality_operator_ids.size()));
  CHECK(names("pg_proc", "proname", std::array{policy::set_config_id}) == "set_config 0");
  CHECK(names("pg_operator", "oprname", policy::containment_operator_ids) == "&& <@ ? ?| @> 0");
  CHECK(names("pg_operator", "oprname", policy::division_operator_ids) == "% / 0");
  CHECK(names("pg_type", "typname", policy::time_type_ids) == "date timestamp timestamptz 0");
  CHECK(names("pg_class", "relname", policy::catalog_ids_with_values) ==
        "pg_authid pg_largeobject pg_statistic pg_statistic_ext_data pg_user_mapping 0");
  CHECK(names("pg_type", "typname", policy::integer_type_ids) == "int2 int4 int8 0");
  CHECK(names("pg_proc", "proname", policy::collecting_aggregate_ids) ==
        "array_agg json_agg json_object_agg jsonb_agg jsonb_object_agg string_agg xmlagg 0");
  CHECK(names("pg_proc", "proargtypes[0]::regtype::text", std::array{policy::array_agg_id}) == "anynonarray 0");
  CHECK(names("pg_proc", "proname || ':' || prorettype::regtype", policy::steady_aggregate_ids) ==
        "avg:numeric max:text min:text sum:numeric 0");
  CHECK(names("pg_type", "typname", policy::json_type_ids) == "json jsonb 0");
  CHECK(names("pg_type", "typname",
              std::array{policy::bpchar_type_id, policy::numeric_type_id, policy::uuid_type_id,
                         policy::varchar_type_id}) == "bpchar numeric uuid varchar 0");
  CHECK(names("pg_proc", "proname || pronargs", policy::has_role_ids) == "pg_has_role2 0");
  CHECK(names("pg_proc", "proname", policy::current_setting_ids) == "current_setting 0");
  CHECK(names("pg_proc", "proname", policy::volatile_function_ids) == "clock_timestamp gen_random_uuid random 0");
  CHECK(names("pg_proc", "(proname ~ '_to_xml($|_and)|^ts_stat$|_activity$')::text", policy::text_reader_ids) ==
        "true 0");
  CHECK(names("pg_proc", "proargtypes[0]::regtype::text", policy::jsonb_cast_ids) == "jsonb 0");
  CHECK(names("pg_proc", "proargtypes[0]::regtype::text", policy::rounding_cast_ids) ==
        "double precision numeric real 0");
  CHECK(names("pg_proc", "proname", policy::rounding_cast_ids) == "int2 int4 int8 money 0");
  CHECK(names("pg_operator", "oprcode::text", policy::exact_equality_ids) ==
        "booleq byteaeq cash_eq date_eq enum_eq int2eq int4eq int8eq nameeq oideq texteq time_eq timestamp_eq "
        "timestamptz_eq uuid_eq 0");
  CHECK(names("pg_operator", "oprname", policy::contained_operator_ids) == "<@ 0");
  CHECK(names("pg_operator", "oprname", policy::contains_operator_ids) == "@> 0");
  const auto those_that_are = [](policy::Function::Trait trait) {
    std::set<std::string_view> found;
    for (const policy::Function& function : policy::known_functions()) {
      if (function.is(trait)) found.insert(function.names.begin(), function.names.end());
    }
    return fmt::format("{} 0", fmt::join(found, " "));
  };
  CHECK(names("pg_proc", "proname", policy::total_function_ids) == those_that_are(policy::Function::total));
  CHECK(names("pg_proc", "proname", policy::ids_total_given_first_argument) ==
        those_that_are(policy::Function::total_given_first));
  CHECK(names("pg_operator", "oprname", policy::pattern_operator_ids) == "!~ !~* !~~ !~~* ~ ~* ~~ ~~* 0");
  CHECK(names("pg_operator", "oprname", policy::partial_operator_ids) == "#- #> #>> - -> ->> ^ |/ 0");
  CHECK(
      names("pg_proc", "proname", policy::partial_aggregate_ids) ==
      "array_agg json_object_agg jsonb_agg jsonb_object_agg nth_value ntile percentile_cont percentile_disc xmlagg 0");
  CHECK(names("pg_type", "typname", policy::everyday_type_ids) ==
        "bool bpchar date float4 float8 int2 int4 int8 interval json jsonb money name numeric text time timestamp "
        "timestamptz varchar 0");
  CHECK(names("pg_operator", "oprcode::text", std::array{policy::boolean_equality_id}) == "booleq 0");
}

}  // namespace
}  // namespace test::builtin_ids_test
