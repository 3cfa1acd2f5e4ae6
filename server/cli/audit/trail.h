#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/cli/commands.h"

namespace cli {

// A stored event of any kind; a field that it lacks is empty. The texts last until the next event is read.
struct StoredEvent {
  std::string_view json;
  std::string_view time, kind, tool, actor, tenant, database, sql, question, fingerprint, decision, error;
  std::vector<std::string_view> views;
  std::optional<double> cost, row_count, duration_ms;
  bool is_plan = false;  // Of run_select with explain, which ran nothing.

  bool is_call() const { return kind == "mcp.call"; }
};

// Visits the events that pass the options' filters, oldest first, until `visit` returns false.
void read_audit_trail(const Options& options, const std::function<bool(const StoredEvent&)>& visit);

// On stderr, so that it never mixes with the results.
void print_notice(const std::string& text);

}  // namespace cli
