#pragma once

#include <string>

#include "policy/validate/validator.h"
#include "server/database/execute/clipping.h"
#include "server/database/execute/rows.h"
#include "server/database/inspect/types.h"

namespace database {

// With whole cells, a row that does not fit the limit on bytes is left out.
enum class Cells { clipped, whole };

struct Bindings {
  Parameters values;
  std::vector<TypeId> types;
};

// With the further parameters that the checked statement has.
Bindings bindings_for(const policy::CheckedSelect& select, Bindings bindings);

Transaction::Guards guards_for(const policy::CheckedSelect& select, const policy::Catalog& catalog,
                               const std::string& tenant);

// Runs a checked statement in two round trips. The first opens the transaction, and learns the columns and the cost.
// The second reads the rows, capped and clipped by the database, and rolls back. Both throw SqlFailure.
// Where the clipping can be foreseen, the first prepares the statement, so that the plan that it judged is the one run.
class GuardedSelect {
 public:
  // The transaction must have the statement's guards.
  GuardedSelect(Transaction& transaction, const policy::CheckedSelect& select, const Bindings& bindings,
                const policy::Catalog& catalog);
  // Calls the action's function, and has its result for rows.
  GuardedSelect(Transaction& transaction, const policy::Action& action, Bindings bindings,
                const policy::Catalog& catalog);

  double cost() const { return cost_; }

  // Throws COST_EXCEEDED, without running the statement.
  Rows fetch(TypeCache& types, Cells cells = Cells::clipped);

 private:
  void plan(const std::string& sql, const std::string& confirmation = {});
  Rows empty_rows(TypeCache& types, Cells cells);
  void queue_run(Pipeline& pipeline, const Rows& rows) const;

  const Bindings bindings_;
  const policy::Catalog& catalog_;
  Transaction& transaction_;
  std::string capped_sql_;
  std::optional<Clips> foreseen_;
  std::string prepared_sql_;
  std::vector<std::string> names_;
  std::vector<TypeId> type_ids_;
  double cost_ = 0;
};

}  // namespace database
