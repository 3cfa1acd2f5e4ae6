// What a person must know before relying on a query's rows. The model can neither drop nor soften it.
#pragma once

#include <vector>

#include "server/agent/outcome.h"

namespace agent {

// Each warning in a person's terms, and then, without a code, whether the model read only some of the rows.
std::vector<base::Warning> caveats_of(const Outcome& query);

}  // namespace agent
