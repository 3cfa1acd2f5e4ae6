#include "tests/support/statement_generator.h"

#include <fmt/core.h>

namespace test {

const char* const StatementGenerator::script = R"sql(
  CREATE SCHEMA extensions;
  CREATE EXTENSION citext SCHEMA extensions;
  CREATE TYPE agent.pair AS (a int, b text);
  CREATE TABLE agent.items (a int, one agent.pair, many agent.pair[]);
  INSERT INTO agent.items VALUES (1, '(1,x)', '{"(2,y)"}'), (2, NULL, '{"(3,Z)"}');
  CREATE VIEW agent.words AS SELECT a, 'Ab'::extensions.citext AS b FROM agent.items;
  CREATE VIEW agent.unlisted AS SELECT 1 AS a;
  GRANT USAGE ON SCHEMA extensions TO agent_ro;
  GRANT SELECT ON ALL TABLES IN SCHEMA agent TO agent_ro)sql";

std::string StatementGenerator::next() {
  ctes_.clear();
  const std::string sql = query({}, 1 + static_cast<int>(below(3))).sql;
  return any_of<std::string>({"", "", "/* é */ "}) + sql;
}

std::string StatementGenerator::any_name() {
  return any_of<std::string>({"a", "b", "pg_typeof", "pg_typeof", "pg_column_size", "tableoid", "replace", "\"Ñ\""});
}

StatementGenerator::Term StatementGenerator::part_of(const Term& whole) {
  return whole.parts.empty() || one_in(12) ? Term{.name = any_name()} : any_of(whole.parts);
}

// An alias list, or nothing.
std::string StatementGenerator::rename(Terms& columns) {
  if (columns.empty() || !one_in(3)) return "";
  std::string names;
  for (std::size_t i = 0, count = 1 + below(columns.size()); i < count; ++i) {
    columns[i].name = any_name();
    names += (i > 0 ? ", " : "") + columns[i].name;
  }
  return "(" + names + ")";
}

StatementGenerator::Term StatementGenerator::query(const Terms& outer, int depth) {
  if (depth == 0 || !one_in(3)) return select(outer, depth);
  Term first = query(outer, depth - 1);
  if (one_in(4)) return {fmt::format("({0}) UNION ALL ({0})", first.sql), "", first.parts};

  Term cte{.name = any_of<std::string>({"c", "items", "unlisted", "pg_am"}), .parts = first.parts};
  std::string with;
  if (one_in(3)) {
    const std::string mark = any_name();
    with = fmt::format("WITH RECURSIVE {0}(n) AS (SELECT 1 UNION ALL SELECT n FROM {0}) CYCLE n SET {1} USING p",
                       cte.name, mark);
    cte.parts = {{.name = "n"}, {.name = mark}, {.name = "p"}};
  } else {
    with = fmt::format("WITH {}{} AS ({})", cte.name, rename(cte.parts), first.sql);
  }
  ctes_.push_back(cte);
  Term body = select(outer, depth);
  if (!one_in(4)) ctes_.pop_back();  // Else it is used out of its scope.
  return {with + " " + body.sql, "", body.parts};
}

StatementGenerator::Term StatementGenerator::select(const Terms& outer, int depth) {
  Terms visible = outer;
  std::string from;
  for (std::size_t count = outer.empty() ? 1 + below(2) : below(3); count > 0; --count) {
    from += from.empty() ? " FROM " : ", ";
    from += from_item(visible, depth);
  }
  Term result{"SELECT "};
  for (std::size_t count = 1 + below(3); count > 0; --count) {
    if (!visible.empty() && one_in(5)) {
      const Term range = any_of(visible);
      result.sql += one_in(3) ? "(" + range.name + ").*" : range.name + ".*";
      result.parts.insert(result.parts.end(), range.parts.begin(), range.parts.end());
    } else {
      Term value = expression(visible, depth);
      if (one_in(12)) value = {"first_value(" + value.sql + ") OVER ()", "first_value", value.parts};
      if (value.name.empty() || one_in(2)) value.sql += " AS " + (value.name = any_name());
      result.sql += value.sql;
      result.parts.push_back(value);
    }
    if (count > 1) result.sql += ", ";
  }
  result.sql += from;
  if (one_in(4)) result.sql += " WHERE " + condition(visible, depth);
  if (one_in(8)) result.sql += " ORDER BY " + part_of(result).name;
  return result;
}

// Adds what the item shows to `visible`.
std::string StatementGenerator::from_item(Terms& visible, int depth) {
  const Term left = source(visible, depth);
  visible.push_back(left);
  if (!one_in(4)) return left.sql;
  const Term right = source(visible, depth);
  visible.push_back(right);
  const auto kind = any_of<std::string>({" JOIN ", " LEFT JOIN "});
  std::string join = left.sql + (one_in(4) ? " NATURAL" : "") + kind + right.sql;
  if (!join.starts_with(left.sql + " NATURAL")) {
    join += one_in(3) ? " USING (" + part_of(right).name + ")" : " ON " + condition(visible, 0);
  }
  if (!one_in(3)) return join;
  Term whole{.name = any_name(), .parts = left.parts};
  whole.parts.insert(whole.parts.end(), right.parts.begin(), right.parts.end());
  visible.resize(visible.size() - 2);
  const std::string names = rename(whole.parts);
  visible.push_back(whole);
  return fmt::format("({}) {}{}", join, whole.name, names);
}

StatementGenerator::Term StatementGenerator::source(const Terms& visible, int depth) {
  const Terms pair{{.name = "a"}, {.name = "b"}};
  const Terms items{{.name = "a"}, {.name = "one", .parts = pair}, {.name = "many"}};
  Term term;
  const std::size_t kind = below(8);
  if (kind < 3 && depth > 0) {
    term = query(visible, depth - 1);
    term.sql = (one_in(2) ? "LATERAL (" : "(") + term.sql + ")";
  } else if (kind < 5 && !ctes_.empty()) {
    term = any_of(ctes_);
    term.sql = term.name;
  } else if (kind == 5) {
    term = function(visible);
  } else if (one_in(40)) {
    term = {any_of<std::string>({"unlisted", "pg_am"}), "", {{.name = "a"}}};
  } else {
    term = any_of<Term>({{"items", "", items}, {"agent.items", "", items}, {"words", "", pair}});
  }
  const bool is_sampled = term.sql == "agent.items" && one_in(4);
  term.name = one_in(2) ? any_name() : any_of<std::string>({"s", "t", "u", "v", "w"});
  if (term.parts.empty()) term.parts = {{.name = term.name}};
  term.sql += " " + term.name + rename(term.parts);
  if (is_sampled) term.sql += " TABLESAMPLE system (100 + 0 * num_nulls(" + reference(visible).sql + "))";
  return term;
}

StatementGenerator::Term StatementGenerator::function(const Terms& visible) {
  const Term value = reference(visible);
  return any_of<Term>({
      {"generate_series(1, 2)"},
      {"concat(" + value.sql + ")"},
      {"replace(" + value.sql + ")"},
      {"coalesce(" + value.sql + ")", "", value.parts},
      {"unnest(ARRAY[" + value.sql + "])", "", value.parts},
      {"unnest(ARRAY(SELECT " + value.sql + "))", "", value.parts},
      {"json_populate_record(from_json => '{}', base => " + value.sql + ")"},
      {"json_array_elements('[1]')", "", {{.name = "value"}}},
      {"jsonb_each('{\"k\": 1}') WITH ORDINALITY", "", {{.name = "key"}, {.name = "value"}, {.name = "ordinality"}}},
      {"unnest(to_tsvector('word'))", "", {{.name = "lexeme"}}},
      {"ROWS FROM (abs(1), unnest(ARRAY[1], ARRAY[2]))", "", {{.name = "abs"}, {.name = "unnest"}}},
  });
}

StatementGenerator::Term StatementGenerator::reference(const Terms& visible) {
  if (visible.empty()) return {"1"};
  const Term range = any_of(visible);
  if (one_in(4)) return {range.name, range.name, range.parts};
  Term column = part_of(range);
  column.sql = one_in(4) ? column.name : range.name + "." + column.name;
  return column;
}

StatementGenerator::Term StatementGenerator::expression(const Terms& visible, int depth) {
  if (depth == 0 || one_in(3)) return reference(visible);
  Term inner = expression(visible, depth - 1);
  if (!inner.parts.empty() ? one_in(2) : one_in(30)) {
    Term field = part_of(inner);
    field.sql = "(" + inner.sql + ")." + field.name;
    return field;
  }
  if (one_in(4)) {
    const std::string from = " FROM " + source(visible, depth - 1).sql;
    return {"(SELECT " + inner.sql + from + " LIMIT 1)", inner.name, inner.parts};
  }
  if (one_in(40)) return {any_of<std::string>({"version()", "current_user", "1::regclass", "pg_typeof(1)"})};
  return any_of<Term>({
      {"(SELECT " + inner.sql + ")", inner.name, inner.parts},
      {"ROW(" + inner.sql + ")", "row", {{.name = "f1", .parts = inner.parts}}},
      {"(ARRAY(SELECT " + inner.sql + "))[1]", "array", inner.parts},
      {"coalesce(" + inner.sql + ")", "coalesce", inner.parts},
      {"CASE WHEN true THEN " + inner.sql + " END", "case", inner.parts},
      {"(" + inner.sql + ")::text", inner.name},
      {"to_jsonb(" + inner.sql + ")", "to_jsonb"},
      {"(" + condition(visible, depth - 1) + ")"},
  });
}

std::string StatementGenerator::condition(const Terms& visible, int depth) {
  if (depth > 0 && one_in(3)) return "EXISTS (" + query(visible, depth - 1).sql + ")";
  const std::string value = expression(visible, depth).sql;
  return any_of<std::string>({value + " IS NOT NULL", "concat(" + value + ") <> 'x'",
                              "num_nulls(" + value + ") IN (0, 1)", value + " IS DISTINCT FROM " + value,
                              "(SELECT max(b) = 'AB' FROM agent.words)"});
}

}  // namespace test
