// An action runs as another role, so neither its result nor its second preview may show what the reading role lacks.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "policy/catalog/catalog.h"
#include "policy/resolve/statement.h"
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

// What decides which rows one role finds for a preview.
struct Sight {
  policy::PoliciesOfRole policies;
  bool depends_on_session = false;
};

Sight sight_of(const policy::Statement& preview, const policy::Catalog& catalog,
               const std::function<const policy::ViewFacts&(const policy::View&)>& facts_of);

std::optional<policy::Doubt> doubt_about_preview(const policy::Action& action, const policy::Catalog& catalog,
                                                 const Sight& reader, const Sight& writer);

}  // namespace database
