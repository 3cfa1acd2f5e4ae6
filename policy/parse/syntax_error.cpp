#include "policy/parse/syntax_error.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"
#include "base/utf8.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

// Of other dialects.
struct Habit {
  std::string_view mark;  // Lower case, and found near the error.
  std::string_view instead;
};

constexpr std::array habits{
    Habit{"`", "Put names in double quotes, not backticks."},
    Habit{"select top ", "Write LIMIT n at the end, not TOP n."},
    Habit{"qualify ", "There is no QUALIFY: compute the window function in a subquery, and filter outside it."},
};

// A fenced block, perhaps among other words, or a span of code.
bool is_in_markdown(std::string_view sql) {
  const std::string text = base::ascii_lower(base::trimmed(sql));
  return text.starts_with('`') || text.starts_with("~~~") || text.ends_with("```") ||
         text.find("```sql") != std::string::npos;
}

std::string hint_for(std::string_view sql, std::size_t offset) {
  if (is_in_markdown(sql)) return "The SQL is in a Markdown code fence. Send the SELECT alone, without the fence.";
  constexpr std::size_t before = 120;
  constexpr std::size_t after = 12;
  const std::size_t start = offset - std::min(offset, before);
  const std::string nearby = base::ascii_lower(sql.substr(start, offset - start + after));
  for (const Habit& habit : habits) {
    if (nearby.find(habit.mark) != std::string::npos) return std::string(habit.instead);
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
  return {Code::syntax_error, base::abbreviate(base::replace_stray_bytes(problem), 200), hint_for(sql, offset),
          position};
}

Error nested_too_deeply() {
  return {Code::input_too_large, "The statement nests too deeply.",
          "Use fewer nested expressions or subqueries; IN (…) and VALUES can replace long chains."};
}

Error not_a_select(std::string message, std::size_t position) {
  return {Code::statement_blocked, std::move(message), "This tool only reads. Send exactly one SELECT.", position};
}

}  // namespace policy
