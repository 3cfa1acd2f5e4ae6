#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace base {

enum class Code {
  statement_blocked,
  relation_not_allowed,
  function_not_allowed,
  syntax_error,
  invalid_query,
  invalid_argument,
  input_too_large,
  cost_exceeded,
  timeout,
  busy,
  tenant_required,
  permission_denied,
  unsafe_setup,
  database_unavailable,
  audit_unavailable,
  not_confirmed,
  row_changed,
  idempotency_conflict,
  target_not_found,
  target_ambiguous,
  action_failed,
  outcome_unknown,
  model_unavailable,
  cancelled,
  internal,
};

// The code as callers see it, such as "STATEMENT_BLOCKED".
std::string_view name_of(Code code);

// Why a call returns nothing. Any stage of the pipeline throws it, and the service turns it into the reply.
// The texts reach the model, so they name nothing beyond the catalog and the caller's own words.
struct Error : std::exception {
  Error(Code code, std::string message, std::string hint = {}, std::size_t position = 0)
      : code(code), message(std::move(message)), hint(std::move(hint)), position(position) {}

  const char* what() const noexcept override { return message.c_str(); }

  Code code;
  std::string message;
  std::string hint;
  std::size_t position;  // In characters from 1, in the SQL as sent; 0 for none.
};

enum class WarningCode {
  advice_incomplete,
  cell_clipped,
  fan_out,
  groups_overlap,
  integer_division,
  mixed_units,
  no_match,
  no_visible_rows,
  null_comparison,
  outer_join_lost,
  partial_day,
  plan_withheld,
  search_path,
  stale_data,
  truncated,
  undeclared_join,
  unknown_value,
};

std::string_view name_of(WarningCode code);

struct Warning {
  WarningCode code;
  std::string message;

  bool operator==(const Warning&) const = default;
};

}  // namespace base
