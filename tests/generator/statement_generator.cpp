#include "tests/generator/statement_generator.h"

#include "tests/generator/statement_grammar.h"

namespace test {
namespace {

// The alternatives in the braces that `pattern` begins with, which are taken off it.
std::vector<std::string_view> take_alternatives(std::string_view& pattern) {
  std::vector<std::string_view> alternatives;
  std::size_t start = 1;
  std::size_t end = 0;
  for (int level = 1; level > 0;) {
    const char c = pattern.at(++end);
    if (c == '{') ++level;
    if (c == '}') --level;
    if (level == 0 || (level == 1 && c == '|')) {
      alternatives.push_back(pattern.substr(start, end - start));
      start = end + 1;
    }
  }
  pattern.remove_prefix(start);
  return alternatives;
}

}  // namespace

const char* const StatementGenerator::script = R"sql(
  CREATE SCHEMA extensions;
  CREATE EXTENSION citext SCHEMA extensions;
  CREATE TYPE agent.pair AS (a int, b text);
  CREATE TABLE agent.items (a int, one agent.pair, many agent.pair[]);
  INSERT INTO agent.items VALUES (1, '(1,x)', '{"(2,y)"}'), (2, NULL, '{"(3,Z)"}');
  CREATE VIEW agent.words AS SELECT a, 'Ab'::extensions.citext AS b FROM agent.items;
  CREATE TABLE agent.notes (position int, a int, name text, text text, date date);
  INSERT INTO agent.notes VALUES (1, 1, 'x', 'jit', '2020-01-02'), (2, 1, 'y', NULL, NULL);
  CREATE VIEW agent.unlisted AS SELECT 1 AS a;
  GRANT USAGE ON SCHEMA extensions TO agent_ro;
  GRANT SELECT ON ALL TABLES IN SCHEMA agent TO agent_ro)sql";

const char* const StatementGenerator::catalog = R"yaml(
version: 1
tenant: {setting: app.tenant_id}
views:
  - {name: agent.items, key: [a]}
  - {name: agent.words, key: [a], joins: [{columns: [a], references: items}]}
  - name: agent.notes
    key: [position]
    columns: {name: {values: [x, y]}}
    joins: [{columns: [a], references: items}]
)yaml";

std::string StatementGenerator::next() {
  ctes_.clear();
  const std::string comment = expand("{||/* é */ }");
  // One mistake hides all else in a statement, so many are short.
  if (one_in(4)) return comment + name_probe();
  if (one_in(5)) return comment + summary();
  if (one_in(3)) return comment + lone_expression();
  return comment + query({}, 1 + static_cast<int>(below(3))).sql;
}

std::string StatementGenerator::expand(std::string_view pattern, const Terms& visible, int depth) {
  std::string text;
  for (std::size_t brace = 0; (brace = pattern.find('{')) != std::string_view::npos;) {
    text += pattern.substr(0, brace);
    pattern.remove_prefix(brace);
    const std::vector<std::string_view> alternatives = take_alternatives(pattern);
    text += alternatives.size() == 1 ? expand_symbol(alternatives[0], visible, depth)
                                     : expand(any_of(alternatives), visible, depth);
  }
  return text.append(pattern);
}

std::string StatementGenerator::expand_symbol(std::string_view symbol, const Terms& visible, int depth) {
  const int less = std::max(depth - 1, 0);
  if (symbol == "column") return reference(visible).sql;
  if (symbol == "value") return expression(visible, depth).sql;
  if (symbol == "query") return query(visible, less).sql;
  if (symbol == "source") return source(visible, less).sql;
  if (const auto typed = typed_values().find(symbol); typed != typed_values().end()) {
    if (depth == 0 || one_in(4)) return expand(typed->second.front(), visible);
    const std::string value = expand(any_of(typed->second), visible, less);
    return one_in(20) ? value : "(" + value + ")";
  }
  return expand(any_of(phrases().at(symbol)), visible, depth);
}

StatementGenerator::Term StatementGenerator::part_of(const Term& whole) {
  Term part = whole.parts.empty() || one_in(20) ? Term() : any_of(whole.parts);
  if (part.name.empty()) part.name = any_name();
  return part;
}

// An alias list, or nothing. It may be shorter than the columns, or longer.
std::string StatementGenerator::rename(Terms& columns) {
  if (columns.empty() || !one_in(4)) return "";
  const std::size_t count = one_in(6) ? columns.size() + 1 + below(3) : 1 + below(columns.size());
  columns.resize(std::max(columns.size(), count));
  std::string names;
  for (std::size_t i = 0; i < count; ++i) {
    columns[i].name = any_name();
    names += (i > 0 ? ", " : "") + columns[i].name;
  }
  return "(" + names + ")";
}

}  // namespace test
