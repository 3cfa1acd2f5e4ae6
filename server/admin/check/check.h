#pragma once

#include <string>
#include <vector>

#include "server/settings/configuration.h"

namespace admin {

struct Finding {
  enum class Severity { error, warning };

  Severity severity;
  std::string code;
  std::string subject;  // The role, relation, column or function that it is about, spelled for SQL.
  std::string message;
  std::string sql;       // The fix. Empty when that lies in the catalog, and then the message says how.
  std::string database;  // Empty for a finding about the server, or when the catalog has no name.
};

struct Report {
  std::vector<Finding> findings;  // Errors first.
  std::string reach;              // In plain words, what the role can reach.

  bool passes() const { return findings.empty() || findings.front().severity != Finding::Severity::error; }
};

// Connects to each database as the server would, and changes nothing.
Report check(const settings::Configuration& configuration);

}  // namespace admin
