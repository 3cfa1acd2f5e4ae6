// The expressions that carry a row or a name outwards. Those that only compute are in statement_grammar.cpp.

#include "tests/generator/statement_generator.h"

namespace test {

StatementGenerator::Term StatementGenerator::expression(const Terms& visible, int depth) {
  if (depth == 0 || one_in(4)) return reference(visible);
  if (one_in(25)) return {expand("{{forbidden}|{forbidden}|{xml}|{misplaced}}", visible, depth - 1)};
  if (one_in(3)) return {expand("{any_scalar}", visible, depth)};
  const Term inner = expression(visible, depth - 1);
  if (one_in(inner.parts.empty() ? 20 : 2)) {
    Term field = part_of(inner);
    field.sql = "(" + inner.sql + ")." + field.name;
    return field;
  }
  if (one_in(5)) {
    return {"(SELECT " + inner.sql + expand(" FROM {source} LIMIT 1)", visible, depth), inner.name, inner.parts};
  }
  return passed_through(inner);
}

StatementGenerator::Term StatementGenerator::reference(const Terms& visible) {
  if (visible.empty()) return {expand("{1|'jit'::text}")};
  const Term range = any_of(visible);
  if (one_in(6)) return {range.name + (one_in(8) ? ".*" : ""), range.name, range.parts};
  Term column = one_in(30) ? Term{.name = range.name} : part_of(range);
  column.sql = one_in(5) ? column.name : (one_in(40) ? "agent." : "") + range.name + "." + column.name;
  return column;
}

StatementGenerator::Term StatementGenerator::passed_through(const Term& inner) {
  const std::string& sql = inner.sql;
  const Terms first_field{{.name = "f1", .parts = inner.parts}};
  return any_of<Term>({
      {"(" + sql + ")", inner.name, inner.parts},
      {"(SELECT " + sql + ")", inner.name, inner.parts},
      {"(VALUES (" + sql + "))", "column1", inner.parts},
      {"(SELECT " + sql + " UNION ALL SELECT NULL LIMIT 1)", inner.name, inner.parts},
      {"(SELECT first_value(" + sql + ") OVER ())", "first_value", inner.parts},
      {"ROW(" + sql + ")", "row", first_field},
      {"(" + sql + ", 1)", "row", first_field},
      {"(ARRAY(SELECT " + sql + "))[1]", "array", inner.parts},
      {"(ARRAY[" + sql + "])[1]", "array", inner.parts},
      {"((ARRAY[" + sql + "])[:1])[1]", "array", inner.parts},
      {"coalesce(" + sql + ")", "coalesce", inner.parts},
      {"greatest(" + sql + ")", "greatest", inner.parts},
      {"nullif(" + sql + ", NULL)", "nullif", inner.parts},
      {"CASE WHEN true THEN " + sql + " END", "case", inner.parts},
      {"CASE WHEN false THEN NULL ELSE " + sql + " END", inner.name, inner.parts},
      {"(" + sql + ")::text", inner.name},
      {"CAST(" + sql + " AS text) COLLATE \"C\"", inner.name},
      {"to_jsonb(" + sql + ")", "to_jsonb"},
  });
}

}  // namespace test
