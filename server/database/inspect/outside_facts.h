#pragma once

#include "policy/validate/facts.h"
#include "server/database/inspect/types.h"

namespace database {

policy::OutsideFacts read_outside_facts(Transaction& transaction, const policy::Allowances& allow, TypeCache& types);

}  // namespace database
