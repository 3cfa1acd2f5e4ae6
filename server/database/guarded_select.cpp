#include "server/database/guarded_select.h"

#include <fmt/core.h>
#include <libpq-fe.h>

#include <algorithm>
#include <charconv>

#include "server/database/failure.h"

namespace database {
namespace {

// One row is held whole while it is read, so a very wide one has its cells clipped shorter.
constexpr std::size_t max_row_chars = 2 << 20;

// Past the limits, reading on for this long is cheaper than a new connection.
constexpr std::size_t max_skipped_bytes = 8 << 20;

// From a first line such as "Limit  (cost=0.29..8.31 rows=1 width=4)".
double total_cost(const PGresult& plan) {
  const std::string_view line = PQgetvalue(&plan, 0, 0);
  const std::size_t dots = line.find("..");
  double cost = 0;
  if (dots == std::string_view::npos ||
      std::from_chars(line.data() + dots + 2, line.data() + line.size(), cost).ec != std::errc()) {
    throw SqlFailure("XX000", "the plan shows no cost");
  }
  return cost;
}

}  // namespace

Transaction::Guards guards_for(const policy::CheckedSelect& select, const policy::Catalog& catalog,
                               const std::string& tenant) {
  return {.timeout = catalog.limits.query_timeout,
          .search_path = select.search_path(),
          .timezone = catalog.results.timezone,
          .tenant_setting = catalog.tenant ? catalog.tenant->setting : "",
          .tenant = tenant};
}

GuardedSelect::GuardedSelect(Transaction& transaction, const policy::CheckedSelect& select, const Bindings& bindings,
                             const policy::Catalog& catalog)
    : bindings_(bindings), catalog_(catalog), transaction_(transaction) {
  try {
    plan(select.sql());
  } catch (SqlFailure& failure) {
    failure.position = select.original_position(failure.position);
    throw;
  }
}

GuardedSelect::GuardedSelect(Transaction& transaction, const policy::Action& action, const Bindings& bindings,
                             const policy::Catalog& catalog)
    : bindings_(bindings), catalog_(catalog), transaction_(transaction) {
  std::string arguments;
  for (std::size_t i = 1; i <= action.parameters.size(); ++i) arguments += fmt::format("{}${}", i > 1 ? ", " : "", i);
  plan(fmt::format("SELECT * FROM {}({})", quote_name(action.function), arguments));
}

void GuardedSelect::plan(const std::string& sql) {
  // The line break ends a final comment. One row past the limit shows whether there are more.
  capped_sql_ = fmt::format("SELECT * FROM ({}\n) q LIMIT {}", sql, catalog_.limits.max_rows + 1);
  Pipeline pipeline(transaction_.connection());
  transaction_.begin_in(pipeline);
  pipeline.queue_description(sql, bindings_.types);
  pipeline.queue("EXPLAIN " + capped_sql_, bindings_.values, bindings_.types);
  pipeline.send();
  const Result description = pipeline.next();
  for (int i = 0; i < PQnfields(description.get()); ++i) {
    names_.emplace_back(PQfname(description.get(), i));
    type_ids_.push_back(PQftype(description.get(), i));
  }
  cost_ = total_cost(*pipeline.next());
}

Rows GuardedSelect::fetch(TypeCache& types) {
  if (cost_ > catalog_.limits.max_cost) {
    throw policy::Error(
        policy::Code::cost_exceeded,
        fmt::format("The plan would cost {:.0f}; the limit is {:.0f}.", cost_, catalog_.limits.max_cost),
        "Add a filter on a key or a range of dates, give every join a condition, or aggregate before joining.");
  }
  Rows rows = empty_rows(types);
  Pipeline pipeline(transaction_.connection());
  pipeline.queue(clipping_sql(rows), bindings_.values, bindings_.types);
  pipeline.read_row_by_row();
  transaction_.end_in(pipeline);
  pipeline.send();
  std::size_t skipped_bytes = 0;
  for (Result row = pipeline.next(); PQresultStatus(row.get()) == PGRES_SINGLE_TUPLE; row = pipeline.next()) {
    if (!rows.add(*row) && (skipped_bytes += PQresultMemorySize(row.get())) > max_skipped_bytes) {
      transaction_.connection().interrupt(Connection::Interruption::cancelled);
      break;
    }
  }
  return rows;
}

Rows GuardedSelect::empty_rows(TypeCache& types) {
  const TypesById known = types.describe(transaction_, type_ids_);
  std::vector<ResultColumn> columns;
  std::size_t unbounded = 0;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const Type& type = *known.at(type_ids_[i]);
    columns.push_back({names_[i], type.name, type.encoding, type.is_fixed_width});
    unbounded += type.is_fixed_width ? 0 : 1;
  }
  const policy::Limits& limits = catalog_.limits;
  const std::size_t share_of_row = std::max(max_row_chars, limits.response_bytes) / std::max<std::size_t>(unbounded, 1);
  return {std::move(columns),
          {limits.max_rows, limits.response_bytes, std::min(limits.max_cell_chars, share_of_row),
           catalog_.results.rows_as_arrays}};
}

// concat gives a value's own text form, which a cast does not for char(n) or inet. IS NULL would be true of a row of
// nulls.
std::string GuardedSelect::clipping_sql(const Rows& rows) const {
  if (std::ranges::all_of(rows.columns(), &ResultColumn::is_fixed_width)) return capped_sql_;
  std::string cells;
  std::string names;
  for (std::size_t i = 0; i < rows.columns().size(); ++i) {
    const char* comma = i > 0 ? ", " : "";
    names += fmt::format("{}c{}", comma, i);
    cells += rows.columns()[i].is_fixed_width ? fmt::format("{}c{}", comma, i)
                                              : fmt::format(
                                                    "{0}CASE WHEN pg_catalog.int4eq(pg_catalog.num_nulls(c{1}), 0) "
                                                    "THEN pg_catalog.left(pg_catalog.concat(c{1}), {2}) END",
                                                    comma, i, rows.format().max_cell_chars + 1);
  }
  return fmt::format("SELECT {} FROM ({}) q({})", cells, capped_sql_, names);
}

}  // namespace database
