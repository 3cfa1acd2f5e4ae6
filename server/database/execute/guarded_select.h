#pragma once

#include <string>

#include "policy/rewrite/checked_select.h"
#include "server/database/execute/clipping.h"
#include "server/database/execute/cost_gate.h"
#include "server/database/execute/result_reader.h"
#include "server/database/inspect/schema_cache.h"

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

// How a statement's cost is checked before it runs.
enum class Strategy {
  shared_plan,    // One round trip. It is prepared, and the plan that passes the gate is the one that runs.
  planned_twice,  // One round trip. The gate plans its text, for lack of a name that a pooler would keep.
  stepwise,       // Two. The first brings the columns and the cost, and the second the rows.
};

// The statement's columns are not what they were taken for, so it was given up, and its connection with it.
struct UnexpectedColumns : std::exception {};

// Runs a checked statement, with its rows capped and clipped by the database.
class GuardedSelect {
 public:
  // The transaction must have the statement's guards. If `known` has a proof, that goes before anything of the
  // caller's.
  GuardedSelect(Transaction& transaction, const policy::CheckedSelect& select, const Bindings& bindings,
                const policy::Catalog& catalog, const Known& known = nothing_known);
  // Calls the action's function, and has its result for rows.
  GuardedSelect(Transaction& transaction, const policy::Action& action, Bindings bindings,
                const policy::Catalog& catalog);
  GuardedSelect(const GuardedSelect&) = delete;

  Strategy quickest_strategy() const;

  // Throws SqlFailure, CostExceeded without running the statement, FactsChanged and, unless stepwise,
  // UnexpectedColumns.
  Rows fetch(TypeCache& types, Cells cells = Cells::clipped, Strategy strategy = Strategy::stepwise);

  // PostgreSQL's EXPLAIN (FORMAT JSON, VERBOSE), cut short if it is huge. If the statement has secret estimates, it is
  // only parsed, and there is nothing. Runs nothing, and throws SqlFailure or FactsChanged.
  std::optional<std::string> explain();

  // The plan's cost is put there as soon as it is known, even if the statement then fails.
  void report_cost_to(std::optional<double>& cost) { cost_ = &cost; }
  void while_waiting(std::function<void()> work) { while_waiting_ = std::move(work); }
  const std::optional<base::Warning>& staleness() const { return staleness_; }

 private:
  static inline const Known nothing_known;

  void do_without_gate();
  Rows fetch_at_once(Strategy strategy, TypeCache& types, Cells cells);
  Rows fetch_stepwise(TypeCache& types, Cells cells);
  std::string plan_text(std::string_view options, std::size_t characters,
                        const std::function<void(Result)>& on_description);
  void run(Pipeline& pipeline) const;
  void queue_start(Pipeline& pipeline, std::function<void(Result)> on_description);
  Step reading_rows(Pipeline& pipeline, ResultReader& reader) const;
  Rows::Format format_for(const Clips& clips, Cells cells) const;
  std::string capped_sql() const;
  std::string capped_sql_with_values() const;
  ClippingSql clipped_sql(const Clips& clips, const Rows::Format& format) const;

  Transaction& transaction_;
  const policy::Catalog& catalog_;
  const policy::CheckedSelect* select_ = nullptr;  // Null for an action's function.
  const Known& known_;
  const std::string sql_;
  const Bindings bindings_;
  const std::optional<Clips> expected_clips_;
  bool has_gate_ = transaction_.connection().backend().has_plpgsql && transaction_.only_reads();
  std::optional<base::Warning> staleness_;
  std::function<void()> while_waiting_;
  std::optional<double> unreported_cost_;
  std::optional<double>* cost_ = &unreported_cost_;
};

}  // namespace database
