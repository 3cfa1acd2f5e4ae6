#include "server/database/execute/guarded_select.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "server/database/connection/failure.h"

namespace database {
namespace {

// Past the limits, reading on for this long is cheaper than a new connection.
constexpr std::size_t max_skipped_bytes = 8 << 20;

// Stands for a cost that overflowed: PostgreSQL then prints Infinity or NaN, and NaN is above no limit.
constexpr double highest_cost = std::numeric_limits<double>::max();

// From the line of our own LIMIT, such as "Limit  (cost=0.29..8.31 rows=1 width=4)". Only clipping stands above it.
double total_cost(const PGresult& plan) {
  for (int row = 0; row < std::min(PQntuples(&plan), 2); ++row) {
    const std::string_view line = PQgetvalue(&plan, row, 0);
    const std::size_t dots = line.find("..", line.find("Limit  (cost="));
    double cost = 0;
    if (dots != std::string_view::npos &&
        std::from_chars(line.data() + dots + 2, line.data() + line.size(), cost).ec == std::errc()) {
      return std::isfinite(cost) ? cost : highest_cost;
    }
  }
  throw SqlFailure("XX000", "the plan shows no cost");
}

}  // namespace

Bindings bindings_for(const policy::CheckedSelect& select, Bindings bindings) {
  constexpr TypeId untyped = 0;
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
          .tenant = catalog.tenant ? catalog.tenant->value_for(tenant) : ""};
}

GuardedSelect::GuardedSelect(Transaction& transaction, const policy::CheckedSelect& select, const Bindings& bindings,
                             const policy::Catalog& catalog)
    : bindings_(bindings_for(select, bindings)), catalog_(catalog), transaction_(transaction) {
  // EXPLAIN EXECUTE takes no bound values, and an action's transaction has more than one statement.
  if (transaction.connection().is_direct() && bindings.values.empty() && transaction.only_reads()) {
    foreseen_ = foreseen_clips(select.resolution());
  }
  try {
    plan(select.sql(), select.confirmation());
  } catch (SqlFailure& failure) {
    failure.position = select.original_position(failure.position);
    throw;
  }
}

GuardedSelect::GuardedSelect(Transaction& transaction, const policy::Action& action, Bindings bindings,
                             const policy::Catalog& catalog)
    : bindings_(std::move(bindings)), catalog_(catalog), transaction_(transaction) {
  std::string arguments;
  for (std::size_t i = 1; i <= action.parameters.size(); ++i) arguments += fmt::format("{}${}", i > 1 ? ", " : "", i);
  plan(fmt::format("SELECT * FROM {}({})", quote_name(action.function), arguments));
}

void GuardedSelect::plan(const std::string& sql, const std::string& confirmation) {
  // The line break ends a final comment. One row past the limit shows whether there are more.
  capped_sql_ = fmt::format("SELECT * FROM ({}\n) q LIMIT {}", sql, catalog_.limits.max_rows + 1);
  Pipeline pipeline(transaction_.connection());
  transaction_.begin_in(pipeline);
  if (!confirmation.empty()) pipeline.queue_confirmation(confirmation);
  pipeline.queue_description(sql, bindings_.types);
  if (foreseen_) {
    const auto long_columns = static_cast<std::size_t>(std::ranges::count(*foreseen_, true));
    prepared_sql_ = clipping_sql(capped_sql_, *foreseen_, longest_cell(catalog_.limits, long_columns),
                                 transaction_.connection().encoding());
    pipeline.queue_preparing(Transaction::plan_name, prepared_sql_);
    pipeline.queue(std::string("EXPLAIN EXECUTE ") + Transaction::plan_name, {}, {});
  } else {
    pipeline.queue("EXPLAIN " + capped_sql_, bindings_.values, bindings_.types);
  }
  pipeline.send();
  const Result description = pipeline.next();
  for (int i = 0; i < PQnfields(description.get()); ++i) {
    names_.emplace_back(PQfname(description.get(), i));
    type_ids_.push_back(PQftype(description.get(), i));
  }
  cost_ = total_cost(*pipeline.next());
}

Rows GuardedSelect::fetch(TypeCache& types, Cells cells) {
  if (cost_ > catalog_.limits.max_cost) {
    throw base::Error(
        base::Code::cost_exceeded,
        fmt::format("The plan would cost {:.15g}; the limit is {:.0f}.", std::round(cost_), catalog_.limits.max_cost),
        "Add a filter on a key or a range of dates, give every join a condition, or aggregate before joining.");
  }
  Rows rows = empty_rows(types, cells);
  Pipeline pipeline(transaction_.connection());
  queue_run(pipeline, rows);
  pipeline.read_row_by_row();
  transaction_.end_in(pipeline);
  pipeline.send();
  std::size_t skipped_bytes = 0;
  for (Result row = pipeline.next(); PQresultStatus(row.get()) == PGRES_SINGLE_TUPLE; row = pipeline.next()) {
    // An action's function must be left to finish.
    if (!rows.add(*row) && transaction_.only_reads() &&
        (skipped_bytes += PQresultMemorySize(row.get())) > max_skipped_bytes) {
      transaction_.connection().interrupt(Connection::Interruption::cancelled);
      break;
    }
  }
  return rows;
}

Rows GuardedSelect::empty_rows(TypeCache& types, Cells cells) {
  const TypesById known = types.describe(transaction_, type_ids_);
  std::vector<ResultColumn> columns;
  std::size_t unbounded = 0;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const Type& type = *known.at(type_ids_[i]);
    columns.push_back({names_[i], type.name, type.encoding, type.is_fixed_width});
    unbounded += type.is_fixed_width ? 0 : 1;
  }
  const policy::Limits& limits = catalog_.limits;
  const std::size_t cell_chars = cells == Cells::whole ? limits.response_bytes : longest_cell(limits, unbounded);
  return {std::move(columns), {limits.max_rows, limits.response_bytes, cell_chars, catalog_.results.rows_as_arrays}};
}

// The prepared statement serves if it is just what the real types call for.
void GuardedSelect::queue_run(Pipeline& pipeline, const Rows& rows) const {
  Clips clips;
  for (const ResultColumn& column : rows.columns()) {
    clips.push_back(!column.is_fixed_width || (foreseen_ && foreseen_->at(clips.size())));
  }
  const std::string sql =
      clipping_sql(capped_sql_, clips, rows.format().max_cell_chars, transaction_.connection().encoding());
  if (sql == prepared_sql_) return pipeline.queue_prepared(Transaction::plan_name);
  pipeline.queue(sql, bindings_.values, bindings_.types);
}

}  // namespace database
