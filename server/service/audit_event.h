#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "policy/error.h"
#include "server/service/caller.h"

namespace service {

// The record of one call. Each stage fills in what it learns. It never holds a result's values.
struct AuditEvent {
  AuditEvent(std::string_view tool, const Caller& caller);

  // One line, with no line break whatever the caller sent.
  std::string to_json() const;

  const Caller& caller;
  std::string call_id;
  std::string tool;
  std::string sql;
  std::string arguments;  // JSON.
  std::string question;
  std::vector<std::string> views;
  std::string fingerprint;
  std::optional<policy::Code> error;
  bool over_rate = false;
  std::optional<double> cost;
  std::optional<std::size_t> row_count;
  bool truncated = false;
  std::chrono::steady_clock::duration pool_wait{};
};

}  // namespace service
