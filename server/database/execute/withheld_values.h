#pragma once

#include "policy/rewrite/checked_select.h"
#include "server/database/connection/failure.h"

namespace database {

// A mask, `where` or `sql` that fails can quote a raw value. So if the statement has one, a failure that has no
// position in the caller's text gets a fixed sentence in place of its own, for the log as for the caller.
void withhold_values(SqlFailure& failure, const policy::CheckedSelect& select);

}  // namespace database
