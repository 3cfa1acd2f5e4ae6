// An action's result is read past all rules, so it must not hold whole rows of a table that has secrets.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "policy/catalog/catalog.h"
#include "policy/schema/facts.h"
#include "server/database/connection/transaction.h"

namespace database {

// Of each table or view whose row type is in the result, at any depth.
using ReturnedColumns = std::map<policy::Name, std::vector<std::string>>;
ReturnedColumns columns_returned_by(Transaction& transaction, const policy::Action& action);

// An entry's facts as the role that reads has them; null if the entry is refused.
using FactsIfServed = std::function<std::shared_ptr<const policy::ViewFacts>(const policy::View&)>;

std::optional<policy::Doubt> doubt_about_result(const policy::Action& action, const ReturnedColumns& returned,
                                                const policy::Catalog& catalog, const FactsIfServed& facts_of);

}  // namespace database
