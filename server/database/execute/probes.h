#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/database/connection/failure.h"
#include "server/database/connection/transaction.h"

namespace database {

struct ProbeResult {
  bool has_rows = false;
  std::optional<SqlFailure> failure;
};

// Tries statements of our own, all in one round trip. One that fails does not stop the next, and none keeps its locks.
// Throws SqlFailure only when the transaction cannot start or the connection is lost.
std::vector<ProbeResult> run_probes(Transaction& transaction, std::span<const std::string> statements);

}  // namespace database
