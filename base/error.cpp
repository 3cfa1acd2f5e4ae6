#include "base/error.h"

#include <array>

namespace base {

std::string_view name_of(Code code) {
  switch (code) {
    case Code::statement_blocked:
      return "STATEMENT_BLOCKED";
    case Code::relation_not_allowed:
      return "RELATION_NOT_ALLOWED";
    case Code::function_not_allowed:
      return "FUNCTION_NOT_ALLOWED";
    case Code::syntax_error:
      return "SYNTAX_ERROR";
    case Code::invalid_query:
      return "INVALID_QUERY";
    case Code::invalid_argument:
      return "INVALID_ARGUMENT";
    case Code::input_too_large:
      return "INPUT_TOO_LARGE";
    case Code::cost_exceeded:
      return "COST_EXCEEDED";
    case Code::timeout:
      return "TIMEOUT";
    case Code::busy:
      return "BUSY";
    case Code::tenant_required:
      return "TENANT_REQUIRED";
    case Code::permission_denied:
      return "PERMISSION_DENIED";
    case Code::unsafe_setup:
      return "UNSAFE_SETUP";
    case Code::database_unavailable:
      return "DATABASE_UNAVAILABLE";
    case Code::audit_unavailable:
      return "AUDIT_UNAVAILABLE";
    case Code::not_confirmed:
      return "NOT_CONFIRMED";
    case Code::row_changed:
      return "ROW_CHANGED";
    case Code::idempotency_conflict:
      return "IDEMPOTENCY_CONFLICT";
    case Code::target_not_found:
      return "TARGET_NOT_FOUND";
    case Code::target_ambiguous:
      return "TARGET_AMBIGUOUS";
    case Code::action_failed:
      return "ACTION_FAILED";
    case Code::outcome_unknown:
      return "OUTCOME_UNKNOWN";
    case Code::model_unavailable:
      return "MODEL_UNAVAILABLE";
    case Code::cancelled:
      return "CANCELLED";
    case Code::internal:
      break;
  }
  return "INTERNAL";
}

std::string_view name_of(WarningCode code) {
  static constexpr std::array names{
      "ADVICE_INCOMPLETE", "CELL_CLIPPED",    "FAN_OUT",         "GROUPS_OVERLAP",  "INTEGER_DIVISION", "MIXED_UNITS",
      "NO_MATCH",          "NO_VISIBLE_ROWS", "NULL_COMPARISON", "OUTER_JOIN_LOST", "PARTIAL_DAY",      "PLAN_WITHHELD",
      "SEARCH_PATH",       "STALE_DATA",      "TRUNCATED",       "UNDECLARED_JOIN", "UNKNOWN_VALUE"};
  static_assert(names.size() == static_cast<std::size_t>(WarningCode::unknown_value) + 1);
  return names.at(static_cast<std::size_t>(code));
}

}  // namespace base
