#pragma once

#include <string>
#include <vector>

#include "server/admin/relations/progress.h"
#include "server/settings/configuration.h"

namespace admin {

struct Finding {
  enum class Severity { error, warning };

  Severity severity;
  std::string code;
  std::string subject;  // The role, relation, column or function that it is about, spelled for SQL.
  std::string message;
  // The fix, if one changes nothing for any other role. Otherwise the message says what to do.
  std::string sql;
  std::string database;  // Empty for a finding about the server, or when the catalog has no name.
};

struct Accepted {
  Finding finding;
  std::string reason;
};

struct Report {
  std::vector<Finding> findings;  // Errors first.
  std::vector<Accepted> accepted;
  std::string reach;  // In plain words, what the role can reach.

  bool passes() const { return findings.empty() || findings.front().severity != Finding::Severity::error; }
};

// Connects to each database as the server would, and changes nothing.
Report check(const settings::Configuration& configuration, const Progress& progress = {});

}  // namespace admin
