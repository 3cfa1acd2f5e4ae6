#pragma once

#include <string_view>
#include <vector>

#include "server/agent/outcome.h"

namespace agent {

// Marks each query with caveats that the model has replaced: having seen its result, the model asked for the same thing
// again, and its `words` quote no number that only the old rows hold. In doubt, a query stands.
void mark_replaced(std::vector<Outcome>& queries, std::string_view words);

}  // namespace agent
