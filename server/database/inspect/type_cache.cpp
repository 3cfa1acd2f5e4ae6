#include "server/database/inspect/type_cache.h"

namespace database {

std::shared_ptr<const TypesById> TypeCache::builtin(const Connection& connection) const {
  return builtin_.find(connection.server_version());
}

void TypeCache::queue_builtin_if_unknown(Pipeline& pipeline, const Connection& connection) {
  if (builtin(connection)) return;
  const auto keep = [this, version = connection.server_version()](Result result) {
    builtin_.keep(version, types_from(Row::all_of(std::move(result))), Moment::max());
  };
  pipeline.queue(select_builtin_types(), {}, {.on_result = keep});
}

std::shared_ptr<const Type> TypeCache::find(const Connection& connection, TypeId id) const {
  if (const auto types = builtin(connection)) {
    if (const auto found = types->find(id); found != types->end()) return found->second;
  }
  return others_.find(id);
}

TypesById TypeCache::describe(Transaction& transaction, const std::vector<TypeId>& ids) {
  Connection& connection = transaction.connection();
  TypesById types;
  std::vector<std::string> missing;
  for (const TypeId id : ids) {
    if (!(types[id] = find(connection, id))) missing.push_back(std::to_string(id));
  }
  if (missing.empty()) return types;

  const Moment now = Clock::now();
  std::vector<Row> rows;
  Pipeline pipeline(connection);
  transaction.begin_in(pipeline);
  transaction.on_pinned_path(pipeline, [&] {
    queue_builtin_if_unknown(pipeline, connection);
    pipeline.queue(select_types_behind("SELECT 0 AS subject, unnest($1::oid[]) AS id"), {array_of(missing)},
                   {.on_result = Pipeline::store_in(rows)});
  });
  pipeline.run();
  const std::shared_ptr<const TypesById> builtin_types = builtin(connection);
  const TypesById read = types_from(rows, *builtin_types);
  for (auto& [id, type] : types) {
    if (!type) type = others_.keep(id, type_of(id, read, *builtin_types), now);
  }
  return types;
}

}  // namespace database
