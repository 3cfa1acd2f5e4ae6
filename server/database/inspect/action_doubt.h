// An action's result is read past all rules, so it must not hold whole rows of a table that has secrets.
#pragma once

#include <optional>

#include "policy/catalog/catalog.h"
#include "policy/schema/protection.h"
#include "server/database/connection/transaction.h"

namespace database {

std::optional<policy::Doubt> doubt_about_result(Transaction& transaction, const policy::Action& action,
                                                const policy::Catalog& catalog);

}  // namespace database
