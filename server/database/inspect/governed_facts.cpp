#include "server/database/inspect/governed_facts.h"

#include <libpq-fe.h>

#include "base/text.h"
#include "policy/rewrite/checked_select.h"
#include "server/database/connection/failure.h"

namespace database {
namespace {

constexpr const char* select_type_names = R"(
SELECT format_type(id, modifier) AS type FROM unnest($1::oid[], $2::int[]) WITH ORDINALITY wanted(id, modifier, n)
ORDER BY n)";

Result description_of(Transaction& transaction, const policy::CheckedSelect& select) {
  Result description(nullptr, PQclear);
  try {
    Pipeline pipeline(transaction.connection());
    transaction.begin_in(pipeline);
    set_locally(pipeline, "search_path", select.search_path());
    pipeline.queue_parse("", select.sql(), {});
    pipeline.queue_describe("", {.on_result = [&](Result result) { description = std::move(result); }});
    transaction.end_in(pipeline);
    pipeline.run();
  } catch (const SqlFailure& failure) {
    if (failure.is_fatal || !base::is_any_of(failure.sqlstate.substr(0, 2), {"0A", "22", "3F", "42", "54"})) throw;
    transaction.roll_back();
    throw base::Error(failure.sqlstate == "42501" ? base::Code::permission_denied : base::Code::invalid_query,
                      std::string("PostgreSQL refuses its rules: ") + failure.what() + '.');
  }
  return description;
}

// From the relation's column that the output passes on unchanged, if there is one.
void add_origin(const PGresult* description, int output, const policy::DatabaseFacts& behind,
                policy::ColumnFacts& result) {
  result.has_own_collation = true;
  for (const auto& [relation, facts] : behind.views) {
    const auto column =
        std::ranges::find(facts->columns, PQftablecol(description, output), &policy::ColumnFacts::number);
    if (facts->id != PQftable(description, output) || column == facts->columns.end()) continue;
    result.has_own_collation = column->has_own_collation;
    result.storage = column->storage;
    result.relation = column->relation;
    result.number = column->number;
  }
}

std::vector<policy::ColumnFacts> columns_of(Transaction& transaction, const policy::CheckedSelect& select,
                                            const policy::DatabaseFacts& behind, TypeCache& cache) {
  const Result description = description_of(transaction, select);
  std::vector<TypeId> ids;
  std::vector<std::string> id_texts;
  std::vector<std::string> modifiers;
  for (int i = 0; i < PQnfields(description.get()); ++i) {
    id_texts.push_back(std::to_string(ids.emplace_back(PQftype(description.get(), i))));
    modifiers.push_back(std::to_string(PQfmod(description.get(), i)));
  }
  const std::vector<Row> names = transaction.query(select_type_names, {array_of(id_texts), array_of(modifiers)});
  const TypesById types = cache.describe(transaction, ids);
  transaction.roll_back();
  std::vector<policy::ColumnFacts> columns;
  columns.reserve(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    columns.push_back({.name = PQfname(description.get(), static_cast<int>(i)),
                       .declared_type = names.at(i).text("type"),
                       .type = types.at(ids[i])});
    add_origin(description.get(), static_cast<int>(i), behind, columns.back());
  }
  return columns;
}

}  // namespace

std::shared_ptr<const policy::ViewFacts> GovernedFacts::find(const policy::View& view,
                                                             const policy::DatabaseFacts& behind, Moment oldest) const {
  auto facts = made_.find(&view, oldest);
  return facts && facts->governed->relations == behind.views ? facts : nullptr;
}

void GovernedFacts::make(Transaction& transaction, const policy::View& view, const policy::DatabaseFacts& behind,
                         TypeCache& types) {
  const Moment now = Clock::now();
  policy::ViewFacts facts = policy::govern(view, behind, [&](const policy::CheckedSelect& select) {
    return columns_of(transaction, select, behind, types);
  });
  // A misfit may be fixed with no change to the relations, as by creating a function, so it is not kept for long.
  const Moment read_at = facts.governed->refusal ? now : Moment::max();
  made_.keep(&view, std::move(facts), read_at);
}

}  // namespace database
