#include "server/database/connection/failure.h"

#include <algorithm>
#include <array>
#include <sstream>

#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"

namespace database {
namespace {

using base::Code;
using base::Error;

// An error's context says where it arose. Any other place, such as a function or a foreign table behind a view, can
// name anything. The harmless ones are listed, so that a server that speaks another language shows less, not more.
bool arose_in_the_statement(const std::string& context) {
  std::istringstream lines(context);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("JSON data") && !line.starts_with("unnamed portal") && line != "parallel worker")
      return false;
  }
  return true;
}

// Whether the message can only be about the caller's own words and the values that it may read.
bool is_safe_to_show(const SqlFailure& failure) {
  if (!failure.of_callers_sql || !arose_in_the_statement(failure.context)) return false;
  if (failure.sqlstate == "42P17") return false;  // Names a table whose policy or rule refers to itself.
  const std::string_view category = std::string_view(failure.sqlstate).substr(0, 2);
  if (base::is_any_of(category, {"21", "22", "54"})) return true;
  if (category == "0A") return failure.context.empty();
  return category == "42" &&
         (failure.while_parsing || base::is_any_of(failure.sqlstate, {"42601", "42804", "42883", "42P22"}));
}

std::string hint_for(const SqlFailure& failure) {
  // Our own parser has accepted the statement.
  if (failure.is_of_grammar) return "The database's release of PostgreSQL lacks that syntax. Write it another way.";
  if (failure.sqlstate == "22012") return "Guard the divisor with nullif(divisor, 0).";
  if (failure.sqlstate == "42702") return "Put the view's name or alias before the column.";
  if (failure.sqlstate == "42803") return "Group by each column outside an aggregate; filter on aggregates in HAVING.";
  // PostgreSQL's own suggestions for a name may be of what is hidden.
  if (failure.hint.empty() || base::is_any_of(failure.sqlstate, {"42703", "42P01"})) {
    return "Fix the statement. describe_view shows each column's type.";
  }
  return failure.hint;
}

}  // namespace

bool tells_of_crowding(std::string_view message) {
  constexpr std::array signs{"too many c", "connection slots", "no more connections allowed", "query_wait_timeout"};
  return std::ranges::any_of(signs, [&](const char* sign) { return message.find(sign) != std::string_view::npos; });
}

Error explain(const SqlFailure& failure) {
  const std::string& state = failure.sqlstate;
  if (state == "57014" || state == "25P04") return timed_out();
  if (state != "42501" && !failure.is_fatal && is_safe_to_show(failure)) {
    return {state.starts_with("54") ? Code::input_too_large : Code::invalid_query, failure.what(), hint_for(failure),
            failure.position};
  }
  base::log_warning("PostgreSQL reported {}: {}", state, failure.what());
  if (failure.lost_connection() && tells_of_crowding(failure.what())) return busy();
  if (failure.lost_connection() || state.starts_with("40") || state.starts_with("58")) return unavailable();
  if (state == "53400") {
    return {Code::database_unavailable, "The statement needs more temporary files than this role may have.",
            "Sort, group or join fewer rows."};
  }
  if (state.starts_with("53")) {
    return {Code::database_unavailable, "The database ran short of memory or disk.",
            "Ask for less, or try again later."};
  }
  if (state == "42501") {
    return {Code::permission_denied, "The statement needs a privilege that was not granted.",
            "Use other views or columns, and tell the administrator."};
  }
  if (!failure.of_callers_sql) {
    return {Code::internal, "The database refused this server's own settings or queries.",
            "Tell the administrator; the cause is in the server's log."};
  }
  if (state.starts_with("23")) {
    return {Code::invalid_query, "A value was cast to a domain whose constraint it breaks.",
            "If the statement has such a cast, use the domain's base type. Otherwise tell the administrator."};
  }
  return {Code::invalid_query, fmt::format("The database could not run the statement (SQLSTATE {}).", state),
          "The cause lies behind a view, and is in the server's log. Use another view, or tell the administrator."};
}

Error timed_out() {
  return {Code::timeout, "The statement did not finish within the time limit.",
          "Filter on a key or a short range of dates, and join fewer views."};
}

Locked::Locked()
    : Error(Code::busy, "Something that the call needs is locked by another session, as by a migration.",
            "Try again in a minute. Other views can be read meanwhile.") {}

Error busy() { return {Code::busy, "Every database connection is in use.", "Try again in a few seconds."}; }

Error unavailable() {
  return {Code::database_unavailable, "The database cannot be reached, or broke off the call.",
          "Try again shortly. If it goes on, tell the administrator; the cause is in the server's log."};
}

Error cancelled() { return {Code::cancelled, "The call was cancelled."}; }

}  // namespace database
