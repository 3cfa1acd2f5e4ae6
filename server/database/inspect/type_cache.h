#pragma once

#include "server/database/connection/transaction.h"
#include "server/database/inspect/fresh.h"
#include "server/database/inspect/types.h"

namespace database {

// The built-in types, and any other that a result has had lately. Thread-safe.
class TypeCache {
 public:
  // Null if it is not known.
  std::shared_ptr<const Type> find(TypeId id) const;
  // Has an entry for each id. It takes a round trip only if one is not known.
  TypesById describe(Transaction& transaction, const std::vector<TypeId>& ids);

 private:
  Fresh<TypeId, Type> others_;
};

}  // namespace database
