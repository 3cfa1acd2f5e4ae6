#include "server/admin/init/news.h"

#include "base/text.h"

namespace admin {

std::vector<Listable> unlisted_relations(database::Connection& connection, const policy::Catalog& catalog,
                                         const Relations& listed) {
  std::map<std::string, bool> has_tables_by_schema;
  for (const policy::View& view : catalog.views) {
    if (const Relation* relation = listed.find(view)) has_tables_by_schema[view.id.schema] |= !relation->is_view();
  }
  if (has_tables_by_schema.empty()) return {};
  Selection selection{.with_tables = true, .exclude = catalog.exclude};
  for (const auto& [schema, has_tables] : has_tables_by_schema) selection.schemas.push_back(schema);
  std::vector<Listable> found = list_relations(connection, selection);
  std::erase_if(found, [&](const Listable& relation) {
    return !catalog.views.named(relation.name).empty() ||
           (!relation.is_view && !has_tables_by_schema.at(relation.name.schema));
  });
  return found;
}

Names unlisted_columns(const policy::Catalog& catalog, const policy::View& view, const Relation& relation) {
  Names found;
  if (is_excluded(view.id, catalog.exclude)) return found;
  for (const Column& column : relation.columns) {
    if (!view.shows(column.name) && !base::contains(view.hide, column.name)) found.push_back(column.name);
  }
  return found;
}

std::vector<DraftJoin> unlisted_joins(const policy::Catalog& catalog, const policy::View& view, const Entry& entry) {
  std::vector<DraftJoin> found;
  if (is_excluded(view.id, catalog.exclude)) return found;
  for (const DraftJoin& join : entry.joins) {
    const auto has_its_columns = [&](const auto& other) {
      return std::ranges::is_permutation(other.columns, join.columns);
    };
    if (join.source != DraftJoin::Source::same_row && !catalog.views.named(join.target->relation->name).empty() &&
        std::ranges::none_of(view.joins, has_its_columns) && std::ranges::none_of(found, has_its_columns)) {
      found.push_back(join);
    }
  }
  return found;
}

}  // namespace admin
