#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "server/service/call.h"

namespace service {

// The record of one call. Each stage fills in what it learns. It never holds a result's values.
struct AuditEvent {
  AuditEvent(std::string_view tool, const Caller& caller);

  // One line, with no line break whatever the caller sent.
  std::string to_json() const;
  // The same for a step of an action, such as "action.asked".
  std::string step_to_json(std::string_view step, std::string_view answer = {}) const;

  std::string_view decision() const;

  const Caller& caller;
  std::string call_id;
  std::string tool;
  std::string sql;
  std::string arguments;  // JSON.
  std::string question;
  std::vector<std::string> views;
  std::string fingerprint;
  std::optional<base::Code> error;
  bool turned_away = false;  // By one of our guards, with a code that the database can cause too.
  std::optional<double> cost;
  std::optional<std::size_t> row_count;
  bool truncated = false;
  std::chrono::steady_clock::duration pool_wait{};

  // These are not stored.
  std::chrono::steady_clock::time_point waiting_since = caller.received;
  std::string known_tool = "unknown";  // Never a caller's own text.
  std::vector<std::string> warnings;
  bool may_have_written = false;
};

}  // namespace service
