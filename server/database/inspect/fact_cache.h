#pragma once

#include <variant>

#include "policy/validate/facts.h"
#include "policy/validate/statement.h"
#include "server/database/inspect/types.h"

namespace database {

// What the database says of the catalog's views and of the role. Each fact is read when first needed, so a call costs
// the same however many views are listed, and is read again when it is a few seconds old. Thread-safe.
class FactCache {
 public:
  explicit FactCache(const policy::Catalog& catalog) : catalog_(catalog) {}

  policy::DatabaseFacts facts_for(Transaction& transaction, const std::vector<const policy::View*>& views);
  // The same for its views, and all else that checking it takes.
  policy::DatabaseFacts facts_for(Transaction& transaction, const policy::Statement& statement);
  std::shared_ptr<const policy::OutsideFacts> outside_facts(Transaction& transaction);
  bool role_bypasses_row_security(Transaction& transaction);
  TypeCache& types() { return types_; }

 private:
  void add_views_with_types_of(const policy::Statement& statement, Transaction& transaction,
                               policy::DatabaseFacts& known);
  std::shared_ptr<const std::unordered_set<std::string>> builtin_callables(Transaction& transaction,
                                                                           const policy::Statement& statement);
  std::shared_ptr<const std::vector<std::string>> role_path(Transaction& transaction);
  void read_views(Transaction& transaction, const std::vector<const policy::View*>& views,
                  policy::DatabaseFacts& known);

  const policy::Catalog& catalog_;
  TypeCache types_;
  Fresh<const policy::View*, policy::ViewFacts> views_;
  Fresh<std::monostate, policy::OutsideFacts> outside_;
  Fresh<int, std::unordered_set<std::string>> builtin_callables_;  // By the server's version.
  Fresh<std::monostate, std::vector<std::string>> role_path_;
  Fresh<std::monostate, bool> role_bypasses_;
};

// Two parameters, of schemas and of names, for unnest($1::name[], $2::name[]).
Parameters name_arrays(const std::vector<policy::Name>& names);

}  // namespace database
