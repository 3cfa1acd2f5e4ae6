// Holds the built-in lists against a real server's catalogs.

#include "policy/builtins/allowlists.h"

#include <set>

#include "base/text.h"
#include "policy/resolve/result_shape.h"
#include "server/database/connection/connect.h"
#include "tests/support/catch.h"
#include "tests/support/database.h"

namespace builtins_test {

namespace {

using Names = std::set<std::string>;
using policy::Shape;

// `sql` gets the list as $1.
std::vector<test::Cells> rows_for(const base::WordList& list, const std::string& sql) {
  return test::rows(*database::connect({test::cluster().url()}), sql, {database::array_of({list.begin(), list.end()})});
}

Names names_for(const base::WordList& list, const std::string& sql) {
  Names names;
  for (const test::Cells& row : rows_for(list, sql)) names.insert(row[0]);
  return names;
}

const std::string from_listed_functions =
    " FROM pg_proc p WHERE pronamespace = 'pg_catalog'::regnamespace AND proname = ANY ($1::name[])";

Names functions_where(const std::string& condition) {
  return names_for(policy::builtin_functions(), "SELECT proname" + from_listed_functions + " AND " + condition);
}

Names without(Names names, const base::WordList& exceptions) {
  std::erase_if(names, [&](const std::string& name) { return exceptions.contains(name); });
  return names;
}

}  // namespace

TEST_CASE("each listed function, type and operator exists") {
  const base::WordList newer_than_15(R"(
    any_value array_reverse array_sample array_shuffle array_sort casefold crc32 crc32c date_add date_subtract erf erfc
    gamma json_agg_strict json_object_agg_strict json_object_agg_unique json_object_agg_unique_strict jsonb_agg_strict
    jsonb_object_agg_strict jsonb_object_agg_unique jsonb_object_agg_unique_strict jsonb_populate_record_valid lgamma
    random_normal to_bin to_oct unicode_assigned uuid_extract_timestamp uuid_extract_version uuidv4 uuidv7)");
  const Names missing =
      names_for(policy::builtin_functions(), "SELECT unnest($1::name[]) EXCEPT SELECT proname FROM pg_proc");
  const bool has_them_all = database::connect({test::cluster().url()})->server_version() >= 180000;
  CHECK((has_them_all ? missing : without(missing, newer_than_15)).empty());
  CHECK(names_for(policy::builtin_types(),
                  "SELECT unnest($1::name[]) EXCEPT SELECT typname FROM pg_type "
                  "WHERE typtype IN ('b', 'r', 'm') AND typname !~ '^reg' AND typnamespace = "
                  "'pg_catalog'::regnamespace")
            .empty());
  CHECK(names_for(policy::builtin_operators(), "SELECT oprname FROM pg_operator WHERE oprname <> ALL ($1::name[])")
            .empty());
  CHECK(names_for(policy::builtin_operators(), "SELECT unnest($1::name[]) EXCEPT SELECT oprname FROM pg_operator")
            .empty());
}

TEST_CASE("no listed function or operator reaches beyond its arguments") {
  CHECK(functions_where("(prosecdef OR proacl IS NOT NULL OR proparallel = 'u')").empty());
  const base::WordList random_or_clock(
      "array_sample array_shuffle clock_timestamp gen_random_uuid random random_normal timeofday uuidv4 uuidv7");
  CHECK(without(functions_where("provolatile = 'v'"), random_or_clock).empty());
  CHECK(functions_where("EXISTS (SELECT FROM pg_type t WHERE typname ~ '^_?reg' AND typname <> 'regconfig' AND "
                        "t.oid = ANY (proargtypes::oid[] || proallargtypes || prorettype))")
            .empty());
  CHECK(names_for(policy::builtin_operators(),
                  "SELECT oprname FROM pg_operator JOIN pg_proc p ON p.oid = oprcode WHERE oprname = ANY ($1::name[]) "
                  "AND (prosecdef OR provolatile = 'v' OR oprresult IN ('record'::regtype, 'anyelement'::regtype))")
            .empty());
  CHECK(std::ranges::none_of(policy::builtin_functions(), policy::escapes_the_validator));
}

TEST_CASE("the listed aggregates are those that PostgreSQL calls so") {
  // The ranking functions are window functions as well, and count as those.
  const Names aggregates = functions_where(
      "prokind = 'a' AND NOT EXISTS (SELECT FROM pg_proc w WHERE w.proname = p.proname AND w.prokind = 'w')");
  CHECK(names_for(policy::builtin_aggregates(), "SELECT proname" + from_listed_functions) == aggregates);
}

TEST_CASE("the shapes of results agree with pg_proc") {
  const Shape row = Shape::row({{"field"}});
  const std::vector<test::Cells> functions = rows_for(policy::builtin_functions(), R"(
         SELECT proname, prorettype::regtype, pronargs, proargtypes[0]::regtype,
                (SELECT string_agg(name, ', ') FROM unnest(proargnames, proargmodes) a(name, mode)
                 WHERE mode IN ('o', 'b', 't')),
                (SELECT typtype = 'c' FROM pg_type WHERE oid = prorettype))" + from_listed_functions);
  REQUIRE(!functions.empty());
  for (const test::Cells& function : functions) {
    const std::string& name = function[0];
    const std::string& result = function[1];
    const std::string& out_names = function[4];
    CAPTURE(name, result, out_names);
    std::vector<Shape> arguments(std::stoul(function[2]));
    if (function[3] == "tsvector") arguments[0] = Shape::text_search_vector();
    const Shape shape = policy::builtin_result_shape(name, arguments);
    std::vector<std::string> fields;
    for (const policy::Field& field : shape.fields ? *shape.fields : std::vector<policy::Field>()) {
      fields.push_back(field.name);
    }

    CHECK(function[5] == "f");
    if (result == "record" && !out_names.empty()) {
      CHECK((shape.kind == Shape::Kind::row && shape.is_anonymous));
      CHECK(base::join(fields) == out_names);
    } else if (result == "tsvector") {
      CHECK(shape.fields != nullptr);
    } else if (result == "record" || (result.starts_with("any") && result != "anyenum" && !name.starts_with("enum_"))) {
      std::ranges::fill(arguments, row);
      CHECK(!policy::builtin_result_shape(name, arguments).is_plain());
    } else {
      CHECK(shape.is_plain());
      CHECK(out_names == (name.find("_array_elements") != std::string::npos ? "value" : ""));
    }
  }
}

}  // namespace builtins_test
