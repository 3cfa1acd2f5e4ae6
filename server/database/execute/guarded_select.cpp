#include "server/database/execute/guarded_select.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include "base/utf8.h"
#include "policy/parse/placeholders.h"
#include "policy/rewrite/mask_key.h"
#include "server/database/execute/standby_lag.h"
#include "server/database/execute/withheld_values.h"

namespace database {
namespace {

constexpr TypeId untyped = 0;

// One row past the limit shows whether there are more.
std::size_t row_cap_of(const policy::Catalog& catalog) { return catalog.limits.max_rows + 1; }

std::string call_of(const policy::Action& action) {
  std::string arguments;
  for (std::size_t i = 1; i <= action.parameters.size(); ++i) arguments += fmt::format("{}${}", i > 1 ? ", " : "", i);
  return fmt::format("SELECT * FROM {}({})", quote_name(action.function), arguments);
}

}  // namespace

Bindings bindings_for(const policy::CheckedSelect& select, Bindings bindings) {
  for (const std::size_t original : select.copied_parameters()) {
    bindings.values.push_back(bindings.values.at(original));
    bindings.types.push_back(untyped);
  }
  return bindings;
}

Transaction::Guards guards_for(const policy::CheckedSelect& select, const policy::Catalog& catalog,
                               const std::string& tenant) {
  return {.timeout = catalog.limits.query_timeout,
          .search_path = select.search_path(),
          .timezone = catalog.results.timezone,
          .tenant_setting = catalog.tenant ? catalog.tenant->setting : "",
          .tenant = catalog.tenant ? catalog.tenant->value_for(tenant) : "",
          .mask_key = select.needs_mask_key() ? policy::mask_key_of(catalog) : "",
          .row_cap = row_cap_of(catalog),
          .reads_no_index_in_order = select.protection().has_unnamed_revealing_indexes};
}

GuardedSelect::GuardedSelect(Transaction& transaction, const policy::CheckedSelect& select, const Bindings& bindings,
                             const policy::Catalog& catalog, const Known& known)
    : transaction_(transaction),
      catalog_(catalog),
      select_(&select),
      known_(known),
      sql_(select.sql()),
      bindings_(bindings_for(select, bindings)),
      expected_clips_(expected_clips(select.bound())) {}

GuardedSelect::GuardedSelect(Transaction& transaction, const policy::Action& action, Bindings bindings,
                             const policy::Catalog& catalog)
    : transaction_(transaction),
      catalog_(catalog),
      known_(nothing_known),
      sql_(call_of(action)),
      bindings_(std::move(bindings)) {}

Strategy GuardedSelect::quickest_strategy() const {
  const Backend& backend = transaction_.connection().backend();
  if (!expected_clips_ || !has_gate_) return Strategy::stepwise;
  // EXPLAIN EXECUTE takes no bound values.
  return backend.is_direct && bindings_.values.empty() ? Strategy::shared_plan : Strategy::planned_twice;
}

Rows GuardedSelect::fetch(TypeCache& types, Cells cells, Strategy strategy) {
  try {
    if (strategy != Strategy::stepwise) return fetch_at_once(strategy, types, cells);
  } catch (const GateFailed&) {
    do_without_gate();
  }
  return fetch_stepwise(types, cells);
}

// Outside PL/pgSQL, the same failure comes in words that can be judged and shown.
void GuardedSelect::do_without_gate() {
  if (!transaction_.connection().is_usable()) throw UnexpectedColumns();
  transaction_.roll_back();
  has_gate_ = false;
}

Rows GuardedSelect::fetch_at_once(Strategy strategy, TypeCache& types, Cells cells) {
  Connection& connection = transaction_.connection();
  const Clips& clips = expected_clips_.value();
  const Rows::Format format = format_for(clips, cells);
  const ClippingSql sql = clipped_sql(clips, format);
  ResultReader reader(known_.types, types);
  CostGate gate(catalog_.limits.max_cost, *cost_, select_->protection().revealing_indexes);
  {
    Pipeline pipeline(connection);
    queue_start(pipeline, [&](Result description) {
      reader.take_description(*description);
      if (covers(clips, reader.needed_clips())) return reader.start(format);
      pipeline.abandon();
      throw UnexpectedColumns();
    });
    if (strategy == Strategy::shared_plan) {
      pipeline.queue_parse(Transaction::plan_name, sql.text, {.author = Author::caller});
      pipeline.then([&] { connection.backend().has_prepared_plan = true; });
      gate.queue_for_prepared(pipeline, Transaction::plan_name, sql.clips_above_limit);
      pipeline.queue_prepared(Transaction::plan_name, {}, reading_rows(pipeline, reader));
    } else {
      gate.queue_for_text(pipeline, capped_sql_with_values());
      pipeline.queue(sql.text, bindings_.values, reading_rows(pipeline, reader), bindings_.types);
    }
    transaction_.end_in(pipeline, strategy == Strategy::shared_plan);
    run(pipeline);
    connection.backend().has_served = true;
  }
  if (reader.awaits_types() && !connection.is_usable()) throw UnexpectedColumns();
  return reader.finish(transaction_);
}

Rows GuardedSelect::fetch_stepwise(TypeCache& types, Cells cells) {
  Connection& connection = transaction_.connection();
  ResultReader reader(known_.types, types);
  constexpr std::size_t longest_first_line = 200;
  *cost_ = cost_of_limit(
      plan_text("", longest_first_line, [&](Result description) { reader.take_description(*description); }));
  const std::optional<double> cost = *cost_;
  if (!cost) throw SqlFailure("XX000", "the plan shows no cost");
  if (*cost > catalog_.limits.max_cost) throw CostExceeded(*cost, catalog_.limits.max_cost);

  reader.find_types(transaction_);
  const Clips clips = reader.needed_clips();
  const Rows::Format format = format_for(clips, cells);
  reader.start(format);
  Pipeline pipeline(connection);
  pipeline.queue(clipped_sql(clips, format).text, bindings_.values, reading_rows(pipeline, reader), bindings_.types);
  transaction_.end_in(pipeline);
  run(pipeline);
  return reader.finish(transaction_);
}

std::optional<std::string> GuardedSelect::explain() {
  if (select_->has_secret_estimates()) {
    Pipeline pipeline(transaction_.connection());
    queue_start(pipeline, nullptr);
    transaction_.end_in(pipeline);
    run(pipeline);
    return std::nullopt;
  }
  constexpr std::size_t longest_plan = 2 << 20;
  std::string json = plan_text("(FORMAT JSON, VERBOSE) ", longest_plan, nullptr);
  *cost_ = cost_of_json_plan(json);
  return json;
}

// The first row of EXPLAIN. The transaction goes on.
std::string GuardedSelect::plan_text(std::string_view options, std::size_t characters,
                                     const std::function<void(Result)>& on_description) {
  std::string plan;
  try {
    Pipeline pipeline(transaction_.connection());
    queue_start(pipeline, on_description);
    // For what will run. Here no gate looks at the plan's steps, or it has found such an index among them.
    if (on_description && select_ != nullptr && !select_->protection().revealing_indexes.empty())
      turn_off_ordered_scans(pipeline);
    if (has_gate_) {
      queue_start_of_plan(pipeline, fmt::format("EXPLAIN {}{}", options, capped_sql_with_values()), characters, plan);
    } else {
      const auto keep = [&](Result result) {
        plan = base::first_characters(PQgetvalue(result.get(), 0, 0), characters);
      };
      pipeline.queue(fmt::format("EXPLAIN {}{}", options, capped_sql()), bindings_.values,
                     {.author = Author::caller, .on_result = keep}, bindings_.types);
    }
    run(pipeline);
  } catch (const GateFailed&) {
    do_without_gate();
    return plan_text(options, characters, on_description);
  }
  return plan;
}

void GuardedSelect::run(Pipeline& pipeline) const {
  try {
    pipeline.run(while_waiting_);
  } catch (SqlFailure& failure) {
    Transaction::refuse_if_settings_were_lost(failure);
    if (select_ != nullptr) withhold_values(failure, *select_);
    throw;
  }
}

// The statement is first parsed just as it is. That gives its columns, and the position of any mistake.
void GuardedSelect::queue_start(Pipeline& pipeline, std::function<void(Result)> on_description) {
  transaction_.begin_in(pipeline);
  known_.proof.queue_in(pipeline, transaction_);
  if (transaction_.only_reads()) queue_lag_check(pipeline, transaction_, catalog_.connection.max_lag, staleness_);
  if (select_ != nullptr && !select_->confirmation().empty()) {
    const auto blame_parsing = [](SqlFailure& failure) { failure.while_parsing = true; };
    pipeline.queue_parse("", select_->confirmation(), {.author = Author::caller, .on_failure = blame_parsing});
  }
  const auto locate = [this](SqlFailure& failure) {
    failure.while_parsing = true;
    if (select_ != nullptr) failure.position = select_->original_position(failure.position_in_sent_sql);
  };
  pipeline.queue_parse("", sql_, {.author = Author::caller, .on_failure = locate}, bindings_.types);
  pipeline.queue_describe("", {.author = Author::caller, .on_result = std::move(on_description)});
  // Pgpool-II may send the next to another node, and then can wait for ever for answers that were not flushed.
  if (!transaction_.connection().backend().has_served) pipeline.queue_flush();
  known_.watch.queue_in(pipeline, transaction_);
}

Step GuardedSelect::reading_rows(Pipeline& pipeline, ResultReader& reader) const {
  return {.author = Author::caller, .on_row = [&](const PGresult& row) {
            // An action's function must be left to finish.
            if (!reader.take_row(row) && transaction_.only_reads()) pipeline.abandon();
          }};
}

Rows::Format GuardedSelect::format_for(const Clips& clips, Cells cells) const {
  const policy::Limits& limits = catalog_.limits;
  const std::size_t cell_chars = cells == Cells::whole ? limits.response_bytes : longest_cell(limits, clips);
  return {limits.max_rows, limits.response_bytes, cell_chars, catalog_.results.rows_as_arrays};
}

std::string GuardedSelect::capped_sql() const { return capping_sql(sql_, std::to_string(row_cap_of(catalog_))); }

// Only for the gate to plan. What runs has its values bound.
std::string GuardedSelect::capped_sql_with_values() const {
  std::vector<std::string> constants;
  for (std::size_t i = 0; i < bindings_.values.size(); ++i) {
    constants.push_back(bindings_.values[i] ? policy::quote_literal(*bindings_.values[i]) : "NULL");
    if (bindings_.types[i] == untyped) continue;
    constants.back() += "::" + builtin_type(bindings_.types[i])->name;
  }
  return policy::with_placeholders_replaced(capped_sql(), constants);
}

// LIMIT is evaluated before any row is read, and the planner still knows its value.
ClippingSql GuardedSelect::clipped_sql(const Clips& clips, const Rows::Format& format) const {
  return clipping_sql(sql_, transaction_.proven_row_cap(), clips, format, transaction_.connection().encoding());
}

}  // namespace database
