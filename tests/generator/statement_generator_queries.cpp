// Whole queries: SELECT and its clauses, set operations, VALUES and WITH.

#include <fmt/core.h>

#include "tests/generator/statement_generator.h"

namespace test {

// One reference to one FROM item. If the item has no such column, PostgreSQL calls the function of that name.
std::string StatementGenerator::name_probe() {
  const Term range = one_in(3) ? source({}, 2) : function({}, 1);
  const std::string name = one_in(2) ? range.name : one_in(2) ? part_of(range).name : any_name();
  const std::string owner = one_in(4) ? "(" + range.name + ")" : range.name;
  return fmt::format("SELECT {}.{} FROM {}", owner, name, range.sql);
}

// What the advice is about: an aggregate over joined views.
std::string StatementGenerator::summary() {
  Terms visible{aliased(relation())};
  std::string from = visible.back().sql;
  for (std::size_t count = below(3); count > 0; --count) {
    visible.push_back(one_in(4) ? source({}, 1) : aliased(relation()));
    from += expand(" {join_type} ") + visible.back().sql;
    from += join_condition(visible, 0);
  }
  const std::string aggregate = expand("{count({column})|sum({column})|{aggregate}}", visible);
  return fmt::format("SELECT {} FROM {}{}", aggregate, from, expand("{|| WHERE {filter}| GROUP BY {column}}", visible));
}

std::string StatementGenerator::lone_expression() {
  const Term table = aliased(relation());
  return expand("SELECT {{any_scalar}|{any_scalar}|{any_scalar}|{value}|{misplaced}|{{forbidden}|{xml}}} FROM ",
                {table}, 2) +
         table.sql;
}

StatementGenerator::Term StatementGenerator::query(const Terms& outer, int depth) {
  if (one_in(16)) return values(outer, depth);
  if (one_in(30)) {
    const Term table = relation();
    return {"TABLE " + table.sql, "", table.parts};
  }
  if (depth == 0 || !one_in(3)) return select(outer, depth);
  return one_in(3) ? set_operation(outer, depth) : with(outer, depth);
}

StatementGenerator::Term StatementGenerator::set_operation(const Terms& outer, int depth) {
  const Term left = query(outer, depth - 1);
  // Only a query's twin is sure to have its types.
  const std::string right = one_in(5) ? query(outer, depth - 1).sql : left.sql;
  const std::string operation = expand("{UNION|UNION|INTERSECT|EXCEPT}{| ALL| ALL| DISTINCT}");
  std::string sql = fmt::format("({}) {} ({})", left.sql, operation, right);
  if (one_in(4)) sql += " ORDER BY " + part_of(left).name;
  if (one_in(6)) sql += expand(" {limit}", outer);
  return {sql, "", left.parts};
}

StatementGenerator::Term StatementGenerator::values(const Terms& outer, int depth) {
  const Term first = expression(outer, depth);
  const std::string row = "(" + first.sql + expand(", {text})", outer);
  const std::string more = one_in(2) ? "" : ", " + (one_in(6) ? expand("({value})", outer) : row);
  return {"VALUES " + row + more + expand("{|||| ORDER BY column2| {limit}}", outer),
          "",
          {{.name = "column1", .parts = first.parts}, {.name = "column2"}}};
}

StatementGenerator::Term StatementGenerator::with(const Terms& outer, int depth) {
  const std::size_t outer_ctes = ctes_.size();
  const bool is_recursive = one_in(3);
  std::string sql = is_recursive ? "WITH RECURSIVE " : "WITH ";
  for (std::size_t count = one_in(4) ? 2 : 1; count > 0; --count) {
    const Term defined = cte(outer, depth - 1, is_recursive);
    sql += defined.sql + (count > 1 ? ", " : " ");
    ctes_.push_back(defined);
  }
  const Term body = one_in(8) ? set_operation(outer, depth) : select(outer, depth);
  if (!one_in(8)) ctes_.resize(outer_ctes);  // Else they are used out of their scope.
  return {sql + body.sql, "", body.parts};
}

StatementGenerator::Term StatementGenerator::cte(const Terms& outer, int depth, bool is_recursive) {
  Term term{.name = expand("{c|c|items|unlisted|pg_am|time|{name}}")};
  const std::string as = expand(" AS {|||MATERIALIZED |NOT MATERIALIZED }");
  if (!is_recursive || one_in(4)) {
    const Term body = one_in(20) ? Term{expand("{write}", outer, depth)} : query(outer, depth);
    term.parts = body.parts;
    term.sql = fmt::format("{}{}{}({})", term.name, rename(term.parts), as, body.sql);
    return term;
  }
  term.parts = {{.name = "n"}};
  term.sql =
      fmt::format("{0}(n){1}(SELECT 1 UNION {2}SELECT n + 1 FROM {0} WHERE n < 2)", term.name, as, expand("{ALL |}"));
  if (one_in(3)) {
    term.parts.push_back({.name = any_name()});
    term.sql += expand(" SEARCH {DEPTH|BREADTH} FIRST BY n SET ") + term.parts.back().name;
  }
  if (one_in(2)) {
    const std::string mark = any_name();
    term.sql += " CYCLE n SET " + mark + expand("{|| TO 1 DEFAULT 0| TO {constant} DEFAULT NULL} USING p");
    term.parts.insert(term.parts.end(), {{.name = mark}, {.name = "p"}});
  }
  return term;
}

StatementGenerator::Term StatementGenerator::select(const Terms& outer, int depth) {
  Terms visible = outer;
  std::string clauses;
  for (std::size_t count = one_in(5) ? 2 : outer.empty() ? 1 : below(2); count > 0; --count) {
    clauses += clauses.empty() ? " FROM " : ", ";
    clauses += from_item(visible, depth);
  }
  if (one_in(4)) clauses += expand(" WHERE {{boolean}|{boolean}|{filter}}", visible, depth);
  Term result = one_in(6) ? grouped_targets(visible, depth, clauses) : plain_targets(visible, depth);
  if (one_in(12)) {
    add_target(result, {expand("{window_function} OVER {w|(w)|(w {frame})}", visible)});
    clauses += expand(" WINDOW {|v AS {window}, }w AS ({|PARTITION BY {column} }ORDER BY {integer})", visible);
  }
  if (one_in(8)) clauses += " ORDER BY " + (one_in(2) ? part_of(result).name : expand("{1|{sort}}", visible, depth));
  if (one_in(10)) clauses += expand(" {limit}", outer, depth);
  if (one_in(60)) clauses += expand(" {locking}");
  if (one_in(200)) result.sql += expand(" INTO {|TABLE |{|LOCAL |GLOBAL }{TEMP|TEMPORARY} |UNLOGGED TABLE }made");
  const std::string quantifier = one_in(8) ? expand("{ALL|DISTINCT|DISTINCT ON ({column})} ", visible) : "";
  result.sql = "SELECT " + quantifier + result.sql + clauses;
  return result;
}

StatementGenerator::Term StatementGenerator::plain_targets(const Terms& visible, int depth) {
  Term list;
  for (std::size_t count = one_in(50) ? 0 : 1 + below(2); count > 0; --count) {
    if (visible.empty() || !one_in(5)) {
      add_target(list, one_in(10) ? Term{expand("{window_function} OVER {window}", visible, depth / 2)}
                                  : expression(visible, depth));
      continue;
    }
    const Term range = one_in(2) ? visible.back() : any_of(visible);
    if (!list.sql.empty()) list.sql += ", ";
    list.sql += any_of<std::string>({"*", range.name + ".*", range.name + ".*", "(" + range.name + ").*"});
    list.parts.insert(list.parts.end(), range.parts.begin(), range.parts.end());
  }
  return list;
}

// Adds GROUP BY and HAVING to `clauses`.
StatementGenerator::Term StatementGenerator::grouped_targets(const Terms& visible, int depth, std::string& clauses) {
  Term list;
  if (!one_in(3)) {
    const Term key = reference(visible);
    add_target(list, key);
    if (one_in(4)) add_target(list, {"GROUPING(" + key.sql + ")", "grouping"});
    clauses += expand(" GROUP BY {|||ALL |DISTINCT }");
    clauses += any_of<std::string>({key.sql, key.sql, "1", "(" + key.sql + ", 1 + 1)", "ROLLUP (" + key.sql + ")",
                                    "CUBE (" + key.sql + ")", "GROUPING SETS (" + key.sql + ", ())"});
    if (one_in(4)) clauses += expand(", {grouping}", visible);
  }
  add_target(list, {expand("{aggregate}", visible, depth / 2)});
  if (one_in(4)) clauses += expand(" HAVING {aggregate} IS NOT NULL", visible);
  return list;
}

void StatementGenerator::add_target(Term& list, Term value) {
  if (one_in(2)) {
    value.name = any_name();
    value.sql += (one_in(6) ? " " : " AS ") + value.name;
  }
  list.sql += (list.sql.empty() ? "" : ", ") + value.sql;
  list.parts.push_back(std::move(value));
}

}  // namespace test
