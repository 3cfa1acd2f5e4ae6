// The items of FROM: relations, subqueries, functions and joins, with their aliases.

#include <fmt/core.h>

#include "tests/generator/statement_generator.h"

namespace test {

// Adds what the item shows to `visible`.
std::string StatementGenerator::from_item(Terms& visible, int depth) {
  const auto first = static_cast<std::ptrdiff_t>(visible.size());
  visible.push_back(source(visible, depth));
  std::string sql = visible.back().sql;
  if (!one_in(4)) return sql;

  const std::string right = from_item(visible, depth / 2);
  if (one_in(3)) {
    sql += expand(" {CROSS JOIN|NATURAL {join_type}} ") + right;
  } else {
    sql += expand(" {join_type} ") + right;
    sql += join_condition(visible, depth / 2);
  }
  if (!one_in(3)) return one_in(6) ? "(" + sql + ")" : sql;

  Term whole{"(" + sql + ")"};
  for (auto side = visible.begin() + first; side != visible.end(); ++side) {
    whole.parts.insert(whole.parts.end(), side->parts.begin(), side->parts.end());
  }
  if (!one_in(10)) visible.erase(visible.begin() + first, visible.end());  // Else the hidden names stay in use.
  visible.push_back(aliased(whole));
  return visible.back().sql;
}

// For the last two of `visible`.
std::string StatementGenerator::join_condition(Terms& visible, int depth) {
  const Term left = visible[visible.size() - 2];
  const Term right = visible.back();
  if (one_in(4)) return expand(" ON {boolean}", visible, depth);
  const std::string key = one_in(3) ? part_of(right).name : "a";
  if (!one_in(3)) {
    const std::string other_key = one_in(3) ? part_of(left).name : "a";
    return fmt::format(" ON {}.{} = {}.{}{}", left.name, other_key, right.name, key,
                       expand("{|||| AND {filter}| OR {filter}}", visible));
  }
  std::string sql = " USING (" + key + (one_in(8) ? ", " + part_of(left).name : "") + ")";
  if (one_in(4)) {
    visible.push_back({.name = any_name(), .parts = {{.name = key}}});
    sql += " AS " + visible.back().name;
  }
  return sql;
}

StatementGenerator::Term StatementGenerator::source(const Terms& visible, int depth) {
  const std::size_t kind = below(8);
  if (kind < 3 && depth > 0) {
    const bool is_lateral = one_in(2);
    Term subquery = query(is_lateral || one_in(4) ? visible : Terms(), depth - 1);
    subquery.sql =
        (is_lateral ? "LATERAL " : "") + (one_in(10) ? "((" + subquery.sql + "))" : "(" + subquery.sql + ")");
    return aliased(subquery);
  }
  if (kind == 5) return function(visible, depth);
  Term table = aliased(relation());
  if (one_in(20)) table.sql += expand(" {sample}", visible);
  return table;
}

StatementGenerator::Term StatementGenerator::relation() {
  const Terms pair{{.name = "a"}, {.name = "b"}};
  Term table;
  if (!ctes_.empty() && !one_in(3)) {
    table = any_of(ctes_);
    table.sql = table.name;
  } else if (one_in(40)) {
    table = {expand("{unlisted|pg_am|pg_catalog.pg_am|missing|a.agent.items|a.b.c.d}"), "unlisted", pair};
  } else {
    table = any_of<Term>({
        {"", "items", {{.name = "a"}, {.name = "one", .parts = pair}, {.name = "many"}}},
        {"", "words", pair},
        {"", "notes", {{.name = "position"}, {.name = "a"}, {.name = "name"}, {.name = "text"}, {.name = "date"}}},
    });
    table.sql = expand("{|agent.}") + table.name;
  }
  if (one_in(12)) table.sql = any_of<std::string>({"ONLY " + table.sql, "ONLY (" + table.sql + ")", table.sql + " *"});
  return table;
}

StatementGenerator::Term StatementGenerator::function(const Terms& visible, int depth) {
  const std::string lateral = expand("{||LATERAL }");
  if (one_in(60)) return aliased({lateral + expand("{xml_table}", visible)});
  if (one_in(10)) {
    Term term = column_definitions();
    term.name = any_name();
    const std::string record = expand("{{record_call}|{record_call}|{record_call}|{scalar_call}}", visible);
    const std::string alias = any_of<std::string>({"AS " + term.name, term.name, "AS "});
    term.sql = fmt::format("{}{} {}{}", lateral, one_in(6) ? "ROWS FROM (" + record + ")" : record, alias, term.sql);
    return term;
  }

  Term term = call(visible, depth);
  if (one_in(6)) {
    if (one_in(2)) {
      const bool is_record = one_in(2);
      const Term second = is_record ? column_definitions() : call(visible, depth);
      term.sql += ", " + (is_record ? expand("{record_call} AS ", visible) : "") + second.sql;
      if (term.parts.empty()) term.parts = {{.name = term.name}};
      term.parts.insert(term.parts.end(), second.parts.begin(), second.parts.end());
    }
    term.sql = "ROWS FROM (" + term.sql + ")";
  }
  term.sql.insert(0, lateral);
  if (one_in(8)) {
    term.sql += " WITH ORDINALITY";
    if (term.parts.empty()) term.parts = {{.name = term.name}};
    term.parts.push_back({.name = "ordinality"});
  }
  return aliased(term);
}

// It has no parts if its one column seems to take the alias's name.
StatementGenerator::Term StatementGenerator::call(const Terms& visible, int depth) {
  if (one_in(4)) return {expand("{scalar_call}", visible, depth)};
  if (one_in(3)) return {expand("{set_call}", visible)};
  const Term value = one_in(3) ? expression(visible, depth) : reference(visible);
  return any_of<Term>({
      {"concat(" + value.sql + ")", "concat"},
      {"replace(" + value.sql + ")", "replace"},
      {"text(" + value.sql + ")", "text"},
      {"coalesce(" + value.sql + ")", "coalesce", value.parts},
      {"unnest(ARRAY[" + value.sql + "])", "unnest", value.parts},
      {"unnest(ARRAY(SELECT " + value.sql + "))", "unnest", value.parts},
      {"unnest(ARRAY[" + value.sql + "], ARRAY[2])", "unnest", {{.name = "unnest"}}},
      {"json_populate_record(from_json => '{}', base => " + value.sql + ")", "", value.parts},
      {"json_array_elements('[1]')", "json_array_elements", {{.name = "value"}}},
      {"jsonb_each('{\"k\": 1}')", "jsonb_each", {{.name = "key"}, {.name = "value"}}},
      {"unnest(to_tsvector('word'))", "unnest", {{.name = "lexeme"}}},
  });
}

StatementGenerator::Term StatementGenerator::column_definitions() {
  Term list;
  for (std::size_t count = 1 + below(2); count > 0; --count) {
    list.parts.push_back({.name = any_name()});
    list.sql += list.parts.back().name + expand(" {int|text|text COLLATE \"C\"|{type}}") + (count > 1 ? ", " : "");
  }
  list.sql = "(" + list.sql + ")";
  return list;
}

StatementGenerator::Term StatementGenerator::aliased(Term term) {
  const bool goes_without = one_in(term.name.empty() ? 30 : 5);
  if (!goes_without || term.name.empty()) term.name = expand("{{name}|{name}|{s|t|u|v|w}}");
  if (term.parts.empty()) term.parts = {{.name = term.name}};
  if (goes_without) return term;
  term.sql += expand(" {|AS }") + term.name;
  term.sql += rename(term.parts);
  return term;
}

}  // namespace test
