// Holds what the binder says of generated expressions, and the table of functions, against PostgreSQL.

#include <fmt/core.h>

#include <random>

#include "policy/bind/nulls.h"
#include "policy/bind/types.h"
#include "policy/builtins/functions.h"
#include "server/database/connection/connect.h"
#include "server/database/connection/failure.h"
#include "tests/support/catch.h"
#include "tests/support/server.h"

namespace test::binding_property_test {
namespace {

// Every mixture of NULLs and values.
constexpr const char* table = R"(
  CREATE TABLE t AS SELECT * FROM unnest('{1,2,NULL}'::int2[]) s, unnest('{0,2,NULL}'::int4[]) i, unnest('{2,NULL}'::int8[]) b,
    unnest('{1.5,NULL}'::numeric[]) n, unnest('{a,NULL}'::varchar[]) v, unnest('{t,f,NULL}'::bool[]) f,
    unnest('{2026-03-01,NULL}'::date[]) d, unnest('{2026-03-01 09:00,NULL}'::timestamptz[]) z;
  GRANT SELECT ON t TO agent_ro)";

// Each capital in braces stands for a Number, a Time, a Word or a Condition. The first few of each hold no other.
const std::map<char, std::vector<std::string>> grammar{
    {'N',
     {"s",
      "i",
      "b",
      "n",
      "2",
      "1.5",
      "({N} + {N})",
      "({N} * {N})",
      "({N} / 2)",
      "(-{N})",
      "abs({N})",
      "{N}::int8",
      "coalesce({N}, {N})",
      "nullif({N}, {N})",
      "greatest({N}, NULL)",
      "CASE WHEN {C} THEN {N} ELSE {N} END",
      "CASE {N} WHEN {N} THEN {N} END",
      "length({W})",
      "(d - {T}::date)",
      "sum({N}::int4) OVER ()",
      "(SELECT {N})",
      "(SELECT max(x) FROM (SELECT {N} UNION SELECT {N}) u(x))",
      "round({N})",
      "extract(day FROM {T})"}},
    {'T',
     {"d", "z", "now()", "current_date", "localtimestamp", "date '2026-03-02'", "({T}::date + 1)",
      "({T} + interval '1 h')", "date_trunc('day', {T})", "({T} AT TIME ZONE 'UTC')", "least({T}, {T})",
      "{T}::timestamp"}},
    {'W',
     {"v", "v", "'a'::text", "'b'::varchar", "v::text", "NULL::text", "lower({W})", "({W} || {W})", "concat({W}, 1)",
      "{N}::text", "left({W}, {N}::int)"}},
    {'C',
     {"f",
      "f",
      "true",
      "(i > 1)",
      "(s = 2)",
      "(v IS NULL)",
      "(NOT {C})",
      "(NOT {C})",
      "({C} AND {C})",
      "({C} OR {C})",
      "({N} < {N})",
      "({N} <> {N})",
      "(2 >= {N})",
      "({T} <= {T})",
      "({W} NOT LIKE {W})",
      "({N} IS NOT NULL)",
      "({C} IS TRUE)",
      "({C} IS NOT FALSE)",
      "({C} IS UNKNOWN)",
      "({N} IS DISTINCT FROM {N})",
      "({N} BETWEEN {N} AND {N})",
      "({N} NOT BETWEEN {N} AND {N})",
      "({N} IN ({N}, {N}))",
      "({N} NOT IN ({N}, 7))",
      "({N} = ANY ('{}'))",
      "({N} <> ALL (ARRAY[{N}]))",
      "({N} > ALL ('{}'))",
      "({N} IN (SELECT {N} WHERE {C}))",
      "({N} NOT IN (SELECT 1 WHERE {C}))",
      "(({N}, {N}) = ({N}, {N}))",
      "(({N}, {N}) <> ({N}, {N}))",
      "(({N}, {N}) < ({N}, {N}))",
      "({C} = {C})"}}};

std::string generated(char sort, int depth, std::mt19937& random) {
  constexpr std::size_t simple = 6;
  const std::vector<std::string>& patterns = grammar.at(sort);
  std::string text = patterns[random() % (depth == 0 ? simple : patterns.size())];
  for (std::size_t at = 0; (at = text.find('{', at)) != std::string::npos; ++at) {
    if (grammar.contains(text[at + 1])) text.replace(at, 3, generated(text[at + 1], depth - 1, random));
  }
  return text;
}

struct Stage {
  // Gives the first output, and what it was bound in, to `check`.
  void bind(const std::string& sql, const std::function<void(const policy::Expr&)>& check) {
    CAPTURE(sql);
    const policy::Statement statement(std::make_shared<const policy::ParseTree>(sql, sql.size()), server.catalog());
    const policy::CheckedSelect checked =
        server.service().databases().front().reader().check(*connection, statement, {});
    check(checked.bound().output(checked.resolution().root(), 0));
  }

  // Empty if PostgreSQL refuses it, as it does a window inside another.
  std::string answer_to(const std::string& sql) {
    try {
      return db.value(sql);
    } catch (const database::SqlFailure&) {
      return "";
    }
  }

  Database db{table};
  Server server{db.url(), "version: 1\nviews: [{name: t}]"};
  std::unique_ptr<database::Connection> connection = database::connect({db.url()});
  std::mt19937 random{GENERATE(1U, 2U)};
};

TEST_CASE_METHOD(Stage, "a type that the binder gives is PostgreSQL's") {
  int known = 0;
  for (int i = 0; i < 600; ++i) {
    const std::string sql = fmt::format("SELECT {} FROM t", generated("NNNTW"[i % 5], 3, random));
    const std::string type = answer_to("SELECT pg_typeof(x)::text FROM (" + sql + " LIMIT 1) q(x)");
    bind(sql, [&](const policy::Expr& value) {
      if (value.type.empty() || type.empty()) return;
      ++known;
      CHECK(value.type == policy::type_named(type));
    });
  }
  CHECK(known > 300);
}

TEST_CASE_METHOD(Stage, "no row passes a condition that rejects its NULL") {
  int rejecting = 0;
  for (int i = 0; i < 600; ++i) {
    const std::string condition = generated('C', 3, random);
    bind("SELECT " + condition + " FROM t", [&](const policy::Expr& bound) {
      for (const std::string name : {"i", "v", "f"}) {
        const policy::NullColumns nulls(
            [&](const policy::Expr& value) { return value.origin && value.origin.column->name == name; });
        if (nulls.rejects_null(bound) == nullptr) continue;
        ++rejecting;
        CAPTURE(name);
        CHECK(answer_to(fmt::format("SELECT EXISTS (SELECT FROM t WHERE {} IS NULL AND {})", name, condition)) != "t");
      }
    });
  }
  CHECK(rejecting > 100);
}

TEST_CASE_METHOD(Stage, "an output with an origin has only that column's values") {
  const std::vector<std::string> steps{"SELECT * FROM ({0}) q",
                                       "SELECT x::int8 AS x FROM ({0}) q",
                                       "SELECT x + 1 AS x FROM ({0}) q",
                                       "WITH c AS ({0}) TABLE c",
                                       "({0}) UNION SELECT i FROM t",
                                       "({0}) UNION ALL SELECT s FROM t",
                                       "SELECT x FROM ({0}) q GROUP BY x",
                                       "SELECT x::numeric(3, -1) AS x FROM ({0}) q",
                                       "SELECT x FROM ({0}) q FULL JOIN (SELECT 9 AS x) o USING (x)"};
  int with_origin = 0;
  for (int i = 0; i < 200; ++i) {
    std::string sql = "SELECT i AS x FROM t";
    for (int step = 0; step < 2; ++step) sql = fmt::format(fmt::runtime(steps[random() % steps.size()]), sql);
    bind(sql, [&](const policy::Expr& output) {
      if (!output.origin) return;
      ++with_origin;
      CHECK(answer_to(fmt::format("SELECT EXISTS (({}) EXCEPT SELECT {} FROM t)", sql, output.origin.column->name)) !=
            "t");
    });
  }
  CHECK(with_origin > 30);
}

TEST_CASE("each overload of a function in the table has the traits that it lists") {
  Database db;
  for (const policy::Function& function : policy::known_functions()) {
    for (const std::string_view name : function.names) {
      CAPTURE(name);
      // PostgreSQL 15 lacks a few of them.
      CHECK(db.value(fmt::format("SELECT count(*) FROM pg_proc WHERE proname = '{}' AND (({} AND NOT proisstrict) OR "
                                 "({} AND (prokind <> 'f' OR proretset)) OR {} <> (provolatile = 'v'))",
                                 name, function.is(policy::Function::strict), function.is(policy::Function::scalar),
                                 function.is(policy::Function::is_volatile))) == "0");
    }
  }
}

}  // namespace
}  // namespace test::binding_property_test
