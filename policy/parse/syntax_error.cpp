#include "policy/parse/syntax_error.h"

#include <fmt/core.h>
#include <pg_query.h>

#include <array>

#include "base/text.h"
#include "base/utf8.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

struct Habit {
  std::string_view mark;  // Lower case, and found near the error.
  int parsed_since;       // The release of PostgreSQL that brought it; 0 for another dialect's.
  std::string_view instead;
};

constexpr std::array habits{
    Habit{"json_table", 17, "use jsonb_to_recordset or jsonb_path_query in FROM"},
    Habit{"json_value", 17, "use ->> or jsonb_path_query_first, with a cast"},
    Habit{"json_query", 17, "use jsonb_path_query_first"},
    Habit{"json_exists", 17, "use jsonb_path_exists"},
    Habit{"json_scalar", 17, "use to_json"},
    Habit{"json_serialize", 17, "cast with ::text"},
    Habit{"at local", 17, "write AT TIME ZONE 'name'"},
    Habit{"json_objectagg", 16, "use json_object_agg(key, value)"},
    Habit{"json_arrayagg", 16, "use json_agg"},
    Habit{"json_object", 16, "use json_build_object(key, value, …)"},
    Habit{"json_array", 16, "use json_build_array"},
    Habit{"is json", 16, "test a json value with json_typeof"},
    Habit{"is not json", 16, "test a json value with json_typeof"},
    Habit{"`", 0, "Put names in double quotes, not backticks."},
    Habit{"select top ", 0, "Write LIMIT n at the end, not TOP n."},
    Habit{"qualify ", 0, "There is no QUALIFY: compute the window function in a subquery, and filter outside it."},
};

constexpr int parser_release = PG_VERSION_NUM / 10000;

std::string too_new(int release, std::string_view instead) {
  return fmt::format("That syntax came with PostgreSQL {}, and this server's parser is that of {}: {}.", release,
                     PG_MAJORVERSION, instead);
}

// As 1_000 or 0x1F, and unlike 1st.
bool is_newer_number(std::string_view text) {
  const std::size_t junk = text.find_first_not_of("0123456789.");
  return base::is_any_of(base::ascii_lower(text.substr(0, 2)), {"0x", "0o", "0b"}) ||
         (junk < text.size() && text[junk] == '_');
}

// A fenced block, perhaps among other words, or a span of code.
bool is_in_markdown(std::string_view sql) {
  const std::string text = base::ascii_lower(base::trimmed(sql));
  return text.starts_with('`') || text.starts_with("~~~") || text.ends_with("```") ||
         text.find("```sql") != std::string::npos;
}

std::string hint_for(std::string_view sql, std::string_view problem, std::size_t offset) {
  if (is_in_markdown(sql)) return "The SQL is in a Markdown code fence. Send the SELECT alone, without the fence.";
  if (problem.ends_with("in FROM must have an alias")) return too_new(16, "add a name, as in (SELECT …) AS t");
  if (parser_release < 16 && problem.starts_with("trailing junk after numeric") &&
      is_newer_number(sql.substr(offset))) {
    return too_new(16, "write numbers in decimal digits, with no _ or 0x");
  }
  constexpr std::size_t before = 120;
  constexpr std::size_t after = 12;
  const std::size_t start = offset - std::min(offset, before);
  const std::string nearby = base::ascii_lower(sql.substr(start, offset - start + after));
  for (const Habit& habit : habits) {
    const std::size_t found = nearby.rfind(habit.mark);
    if (found == std::string::npos || nearby[found + habit.mark.size()] == '_') continue;
    if (habit.parsed_since == 0) return std::string(habit.instead);
    if (habit.parsed_since > parser_release) return too_new(habit.parsed_since, habit.instead);
  }
  return "Send one SELECT in PostgreSQL's dialect.";
}

}  // namespace

Error syntax_error(std::string_view sql, const std::string& problem, std::size_t position) {
  if (problem.starts_with("memory exhausted") || problem.starts_with("stack depth")) return nested_too_deeply();
  const std::size_t offset = base::first_characters(sql, position > 0 ? position - 1 : 0).size();
  // PostgreSQL stops at the first word of these statements; anywhere else it takes the word for a name.
  const std::string lower = base::ascii_lower(problem);
  for (const std::string_view word : {"replace", "exec", "upsert"}) {
    if (lower == fmt::format("syntax error at or near \"{}\"", word)) {
      const std::string_view earlier = sql.substr(0, offset);
      const std::size_t last = earlier.find_last_not_of(" \t\r");
      if (last == std::string_view::npos || base::contains(std::string_view(";\n/"), earlier[last])) {
        return not_a_select("Only SELECT can run here.", position);
      }
    }
  }
  return {Code::syntax_error, base::abbreviate(base::replace_stray_bytes(problem), 200), hint_for(sql, problem, offset),
          position};
}

std::string newer_syntax_hint(std::string_view function) {
  if (parser_release < 17 && function == "json") return too_new(17, "cast with ::json");
  const auto* habit = std::ranges::find(habits, function, &Habit::mark);
  return habit != habits.end() && habit->parsed_since > parser_release ? too_new(habit->parsed_since, habit->instead)
                                                                       : "";
}

Error nested_too_deeply() {
  return {Code::input_too_large, "The statement nests too deeply.",
          "Use fewer nested expressions or subqueries; IN (…) and VALUES can replace long chains."};
}

Error not_a_select(std::string message, std::size_t position) {
  return {Code::statement_blocked, std::move(message), "This tool only reads. Send exactly one SELECT.", position};
}

}  // namespace policy
