// The differential tests find only what their statements reach.

#include "tests/generator/statement_generator.h"

#include <set>

#include "base/word_list.h"
#include "tests/generator/statement_mutator.h"
#include "tests/support/catch.h"

namespace statement_generator_test {

namespace {

using Words = std::set<std::string, std::less<>>;

void collect_words(const policy::Node& node, Words& words) {
  for (const std::string_view word : {node.kind(), node.key(), node.text()}) {
    if (!words.contains(word)) words.emplace(word);
  }
  for (const policy::Node& child : node) collect_words(child, words);
}

}  // namespace

TEST_CASE("the generator writes each node, field and variant that a SELECT's tree can hold") {
  const base::WordList wanted(R"(
    A_ArrayExpr A_Const A_Expr A_Indices A_Indirection A_Star BoolExpr BooleanTest CaseExpr CoalesceExpr CollateClause
    ColumnDef ColumnRef CommonTableExpr DeleteStmt FuncCall GroupingFunc GroupingSet InsertStmt JoinExpr LockingClause
    MinMaxExpr NamedArgExpr NullTest ParamRef RangeFunction RangeSubselect RangeTableFunc
    RangeTableFuncCol RangeTableSample RangeVar RowExpr SQLValueFunction SetToDefault SortBy SubLink TypeCast UpdateStmt
    WindowDef XmlExpr XmlSerialize

    agg_distinct agg_filter agg_order agg_star agg_within_group aliascolnames arrayBounds catalogname coldeflist
    collClause colnames cycle_clause defresult distinctClause endOffset func_variadic groupDistinct havingClause
    intoClause isNatural is_rowsfrom is_slice join_using_alias lateral limitOffset lockedRels namespaces ordinality
    partitionClause recursive refname repeatable search_breadth_first search_clause setof startOffset typmods useOp
    usingClause valuesLists windowClause

    AEXPR_BETWEEN AEXPR_BETWEEN_SYM AEXPR_DISTINCT AEXPR_ILIKE AEXPR_IN AEXPR_LIKE AEXPR_NOT_BETWEEN
    AEXPR_NOT_BETWEEN_SYM AEXPR_NOT_DISTINCT AEXPR_NULLIF AEXPR_OP_ALL AEXPR_OP_ANY AEXPR_SIMILAR ALL_SUBLINK
    ANY_SUBLINK ARRAY_SUBLINK EXISTS_SUBLINK EXPR_SUBLINK CTEMaterializeAlways CTEMaterializeNever GROUPING_SET_CUBE
    GROUPING_SET_EMPTY GROUPING_SET_ROLLUP GROUPING_SET_SETS JOIN_FULL JOIN_LEFT JOIN_RIGHT LIMIT_OPTION_WITH_TIES
    SETOP_EXCEPT SETOP_INTERSECT SETOP_UNION

    btrim extract is_normalized like_escape ltrim normalize overlaps overlay pg_collation_for rtrim similar_to_escape
    substring timezone xmlexists)");
  constexpr int count = 10'000;
  test::StatementGenerator generator(1);
  Words written;
  int unparsed = 0;
  for (int i = 0; i < count; ++i) {
    try {
      collect_words(policy::ParseTree(generator.next(), policy::longest_parsable_sql).statements(), written);
    } catch (const base::Error&) {
      ++unparsed;
    }
  }
  for (const std::string_view word : wanted) {
    CAPTURE(word);
    CHECK(written.contains(word));
  }
  CHECK(unparsed < count / 10);
}

TEST_CASE("the queries of a script for psql are found") {
  CHECK(test::selects_in("\\set a 'b\nSELECT ';', E'\\'', $x$;$x$ -- ;\n;\n"
                         "COPY t FROM stdin;\nit's\n\\.\n"
                         "DROP TABLE t; SELECT FROM FROM; EXPLAIN (costs off) SELECT t.a::int<>1.5 FROM t;") ==
        std::vector<std::string>{"SELECT ';', E'\\'', $x$;$x$", "SELECT t.a :: int <> 1.5 FROM t"});
}

TEST_CASE("a failing statement is shortened") {
  const auto has_call = [](const std::string& sql) { return sql.find("f (b)") != std::string::npos; };
  CHECK(test::shortened("SELECT a, f(b) FROM (t)", has_call) == "f (b)");
}

}  // namespace statement_generator_test
