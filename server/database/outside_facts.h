#pragma once

#include "policy/schema.h"
#include "server/database/types.h"

namespace database {

policy::OutsideFacts read_outside_facts(Transaction& transaction, const policy::Allowances& allow, TypeCache& types);

}  // namespace database
