// The only writes: preview, ask, and then apply once, under a role of their own.
#pragma once

#include <vector>

#include "server/audit/sink.h"
#include "server/service/tools.h"

namespace actions {

// One for each of the database's actions; it must have a writer. Throws std::runtime_error for a bad signing key.
std::vector<service::Tool> tools_of(service::Database& database, audit::Sink& audit,
                                    const base::Environment& environment);

// What the model reads of an action.
std::string description_of(const policy::Action& action);

}  // namespace actions
