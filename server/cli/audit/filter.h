#pragma once

#include <optional>
#include <string>

#include "policy/catalog/names.h"
#include "server/cli/audit/trail.h"

namespace cli {

// Which events the options ask for.
class AuditFilter {
 public:
  // Throws UsageError. The options must outlive it.
  AuditFilter(const AuditOptions& options, std::string database);

  bool passes(const StoredEvent& event) const;

  // For a database to narrow the search. The times are spelled as in events, and are empty for no bound.
  const std::string& since() const { return since_; }
  const std::string& until() const { return until_; }
  std::string exact_fields() const;  // A JSON object.

 private:
  const AuditOptions& options_;
  std::string database_;
  std::string since_;
  std::string until_;
  std::optional<policy::Name> view_;
};

}  // namespace cli
