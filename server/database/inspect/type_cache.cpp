#include "server/database/inspect/type_cache.h"

namespace database {

std::shared_ptr<const Type> TypeCache::find(TypeId id) const {
  std::shared_ptr<const Type> builtin = builtin_type(id);
  return builtin ? builtin : others_.find(id);
}

TypesById TypeCache::describe(Transaction& transaction, const std::vector<TypeId>& ids) {
  TypesById types;
  std::vector<std::string> missing;
  for (const TypeId id : ids) {
    if (!(types[id] = find(id))) missing.push_back(std::to_string(id));
  }
  if (missing.empty()) return types;

  const Moment now = Clock::now();
  std::vector<Row> rows;
  Pipeline pipeline(transaction.connection());
  transaction.begin_in(pipeline);
  transaction.on_pinned_path(pipeline, [&] {
    pipeline.queue(select_types_behind("SELECT 0 AS subject, unnest($1::oid[]) AS id"), {array_of(missing)},
                   {.on_result = Pipeline::store_in(rows)});
  });
  pipeline.run();
  const TypesById read = types_from(rows);
  for (auto& [id, type] : types) {
    if (!type) type = others_.keep(id, *type_of(id, read), now);
  }
  return types;
}

}  // namespace database
