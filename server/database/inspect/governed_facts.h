#pragma once

#include "policy/rewrite/governed.h"
#include "server/database/inspect/type_cache.h"

namespace database {

// The facts of views with rules. Each lasts as long as those of the relations `behind` it. Thread-safe.
class GovernedFacts {
 public:
  // Null unless they were made from just these.
  std::shared_ptr<const policy::ViewFacts> find(const policy::View& view, const policy::DatabaseFacts& behind,
                                                Moment oldest) const;
  // It asks the database only for `sql` or a mask's expression, and then ends the transaction, which must only read.
  void make(Transaction& transaction, const policy::View& view, const policy::DatabaseFacts& behind, TypeCache& types);

 private:
  Fresh<const policy::View*, policy::ViewFacts> made_;
};

}  // namespace database
