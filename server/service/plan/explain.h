// Why a statement is costly, in words that reveal nothing hidden.
#pragma once

#include "server/service/database.h"
#include "server/service/reply.h"

namespace service {

// Plans the statement under every guard, and does not run it.
Result explain(Database& database, const policy::Statement& statement, const Call& call, audit::Event& event);

// Runs a statement that the caller wrote or shaped. Its COST_EXCEEDED names the costliest step.
Selected select_or_say_why(Database& database, const policy::Statement& statement, const Call& call,
                           audit::Event& event);

}  // namespace service
