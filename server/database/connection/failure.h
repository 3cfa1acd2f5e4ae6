#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "base/error.h"

namespace database {

// An error as PostgreSQL or libpq gave it. It may name hosts, roles and hidden objects, so no caller sees it as it is.
struct SqlFailure : std::runtime_error {
  SqlFailure(std::string sqlstate, const std::string& message)
      : runtime_error(message), sqlstate(std::move(sqlstate)) {}

  bool lost_connection() const {
    return is_fatal || sqlstate.starts_with("08") || sqlstate.starts_with("57P") || sqlstate == "25P03";
  }

  std::string sqlstate;
  std::string hint;
  std::string context;
  std::size_t position_in_sent_sql = 0;
  std::size_t position = 0;  // In the caller's own text.
  bool of_callers_sql = false;
  bool while_parsing = false;
  bool is_of_grammar = false;
  bool is_raised = false;  // By a RAISE in PL/pgSQL.
  bool is_fatal = false;   // It ended the session. A pooler's own may have any state.
};

constexpr const char* connection_lost = "08006";
constexpr const char* lock_not_available = "55P03";

// BUSY, because another session holds a lock.
struct Locked : base::Error {
  Locked();
};

// Whether PostgreSQL or a pooler says, on refusing or ending a session, that it has no connection to spare.
bool tells_of_crowding(std::string_view message);

// What the caller is told. What is withheld goes to the log.
base::Error explain(const SqlFailure& failure);

base::Error timed_out();
base::Error busy();
base::Error unavailable();
base::Error cancelled();

}  // namespace database
