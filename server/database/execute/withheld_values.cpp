#include "server/database/execute/withheld_values.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"

namespace database {
namespace {

struct Sentence {
  const char* message;
  const char* hint =
      "Fix the statement; describe_view shows each column's type. If it is right, tell the administrator.";
};

Sentence sentence_for(std::string_view sqlstate) {
  constexpr const char* check_casts = "Cast only values that fit: test them first in CASE, as with ~ '^[0-9]+$'.";
  // By SQLSTATE, or else by its class.
  static const std::map<std::string_view, Sentence> sentences{
      {"0A", {"The statement uses a feature that PostgreSQL does not support"}},
      {"21", {"A subquery that is used as a value returned more than one row", "Aggregate it, or add LIMIT 1."}},
      {"22", {"A function or an operator was given a value that it does not accept"}},
      {"22003", {"A number is out of range for its type", "Cast to bigint or numeric first."}},
      {"22007", {"A text is not a valid date or time", check_casts}},
      {"22008", {"A date or time is out of range"}},
      {"22012", {"Division by zero"}},
      {"2201B", {"A regular expression is not valid"}},
      {"2201W", {"LIMIT must not be negative"}},
      {"2201X", {"OFFSET must not be negative"}},
      {"22P02", {"A text is not valid for the type that it is cast to", check_casts}},
      {"42", {"The statement, or a rule of a view that it reads, does not fit the database"}},
      {"42P22", {"Two texts have different collations", "Choose one with COLLATE."}},
      {"54", {"The statement passes one of PostgreSQL's limits", "Ask for less."}},
  };
  for (const std::string_view key : {sqlstate, sqlstate.substr(0, 2)}) {
    if (const auto found = sentences.find(key); found != sentences.end()) return found->second;
  }
  return {"The statement failed"};
}

}  // namespace

void withhold_values(SqlFailure& failure, const policy::CheckedSelect& select) {
  if (!select.protection().can_quote_hidden_values || failure.position != 0 || !failure.of_callers_sql) return;
  // These are about the session, a privilege or an argument of the caller's, unless a function raised them.
  const bool is_of_no_row = failure.lost_connection() || failure.context.starts_with("unnamed portal parameter $") ||
                            base::is_any_of(failure.sqlstate, {"42501", "57014"});
  if (is_of_no_row && !failure.is_raised) return;
  const Sentence sentence = sentence_for(failure.sqlstate);
  static_cast<std::runtime_error&>(failure) =
      std::runtime_error(fmt::format("{} (SQLSTATE {}).", sentence.message, failure.sqlstate));
  failure.hint = sentence.hint;
}

}  // namespace database
