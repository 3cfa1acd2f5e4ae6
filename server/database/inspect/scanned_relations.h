#pragma once

#include <cstddef>
#include <vector>

#include "policy/catalog/names.h"
#include "server/database/connection/transaction.h"

namespace database {

struct ScannedRelation {
  std::size_t index;  // Of the name that leads to it.
  policy::Name name;
};

// What a plan may scan for each of `names`: the relation itself, those behind a view, and their partitions, to any
// depth. Not those that only a policy or a function reads. A bare name stands for that name in every schema.
std::vector<ScannedRelation> read_scanned_relations(Transaction& transaction, const std::vector<policy::Name>& names);

}  // namespace database
