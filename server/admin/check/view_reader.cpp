#include "server/admin/check/view_reader.h"

#include <fmt/core.h>

#include <span>

#include "base/text.h"
#include "policy/rewrite/mask_key.h"
#include "server/admin/relations/connection.h"
#include "server/database/execute/guarded_select.h"
#include "server/database/inspect/schema_cache.h"

namespace admin {
namespace {

template <class Item>
std::vector<std::span<const Item>> batches_of(const std::vector<Item>& items) {
  constexpr std::size_t batch_size = 250;
  std::vector<std::span<const Item>> batches;
  for (std::size_t first = 0; first < items.size(); first += batch_size) {
    batches.push_back(std::span(items).subspan(first, std::min(batch_size, items.size() - first)));
  }
  return batches;
}

Names readable_columns(const policy::ViewFacts& facts) {
  Names names;
  for (const policy::ColumnFacts& column : facts.columns) {
    if (column.readable) names.push_back(policy::quote_identifier(column.name));
  }
  return names;
}

void validate(ViewReader::Select& select, const policy::View& view, const policy::Catalog& catalog,
              database::SchemaCache& cache, database::Transaction& transaction) {
  for (const Names& columns : {readable_columns(*select.known.views.at(&view)), Names()}) {
    try {
      const std::string sql = fmt::format("SELECT {} FROM {}", base::join(columns), view.name);
      select.statement.emplace(std::make_shared<policy::ParseTree>(sql, policy::longest_parsable_sql), catalog);
      select.known = cache.facts_for(transaction, *select.statement);
      select.checked.emplace(*select.statement, catalog, select.known);
      return;
    } catch (const base::Error& error) {
      if (!select.refusal) select.refusal = error;
    }
  }
}

}  // namespace

ViewReader::ViewReader(database::Connection& connection, const policy::Catalog& catalog, Progress progress)
    : connection_(connection), catalog_(catalog), progress_(std::move(progress)) {
  std::vector<const policy::View*> views;
  views.reserve(catalog.views.size());
  for (const policy::View& view : catalog.views) views.push_back(&view);
  database::SchemaCache cache(catalog);
  for (const auto batch : batches_of(views)) {
    database::Transaction transaction(connection, patient);
    // Fills the cache for the whole batch at once.
    const policy::DatabaseFacts known = cache.facts_for(transaction, std::vector(batch.begin(), batch.end()));
    for (const policy::View* view : batch) {
      Select& select = selects_[view];
      select.known.views[view] = known.views.at(view);
      validate(select, *view, catalog, cache, transaction);
    }
    if (progress_) progress_("Validating views", selects_.size(), views.size());
  }
  database::Transaction transaction(connection, patient);
  if (!catalog.tenant) return;
  tenant_columns_ = cache.tenant_facts(transaction).columns.direct;
}

const policy::Protection* ViewReader::protection_of(const policy::View& view) const {
  const auto& protections = select_of(view).known.protections;
  const auto found = protections.find(&view);
  return found == protections.end() ? nullptr : &found->second;
}

std::string ViewReader::rows_of(const policy::View& view) const {
  return view.has_rules() ? '(' + select_of(view).checked.value().sql() + ')' : view.name;
}

std::vector<database::ProbeResult> ViewReader::run(std::string_view step, const std::vector<ViewProbe>& probes,
                                                   const std::string& tenant, std::chrono::milliseconds timeout) const {
  const auto checked_for = [&](std::size_t index) -> const policy::CheckedSelect& {
    return select_of(*probes[index].view).checked.value();
  };
  // Of the settings, only the search path differs from view to view.
  std::map<std::string, std::vector<std::size_t>> indexes_by_path;
  for (std::size_t i = 0; i < probes.size(); ++i) indexes_by_path[checked_for(i).search_path()].push_back(i);

  std::vector<database::ProbeResult> results(probes.size());
  std::size_t done = 0;
  for (const auto& [path, indexes] : indexes_by_path) {
    database::Transaction::Guards guards = database::guards_for(checked_for(indexes[0]), catalog_, tenant);
    guards.timeout = timeout;
    guards.timezone = patient.timezone;  // A wrong one is no fault of a view's.
    guards.mask_key = policy::mask_key_of(catalog_);
    if (tenant.empty()) guards.tenant_setting.clear();
    for (const auto batch : batches_of(indexes)) {
      Names statements;
      statements.reserve(batch.size());
      for (const std::size_t index : batch) statements.push_back(probes[index].sql);
      database::Transaction transaction(connection_, guards);
      std::vector<database::ProbeResult> of_batch = database::run_probes(transaction, statements);
      for (std::size_t i = 0; i < batch.size(); ++i) results[batch[i]] = std::move(of_batch[i]);
      done += batch.size();
      if (progress_) progress_(step, done, probes.size());
    }
  }
  return results;
}

}  // namespace admin
