#pragma once

#include <chrono>
#include <optional>

#include "base/error.h"
#include "server/database/connection/transaction.h"

namespace database {

// Sets `warning` to STALE_DATA if the database is a standby that is too far behind. Asks nothing of a known primary.
void queue_lag_check(Pipeline& pipeline, const Transaction& transaction, std::chrono::milliseconds max_lag,
                     std::optional<base::Warning>& warning);

}  // namespace database
