#include "server/admin/init/draft_joins.h"

#include "base/text.h"

namespace admin {

Names readable_key(const Relation& relation) {
  for (const Names& key : relation.keys) {
    if (std::ranges::all_of(key, [&](const std::string& part) { return relation.column(part)->readable; })) return key;
  }
  return {};
}

JoinFinder::JoinFinder(const Relations& relations, const std::vector<Id>& listed) : relations_(relations) {
  // A join to each of many views of one table would help nobody, and the draft would grow with their square.
  constexpr std::size_t most_views_for_a_key = 10;
  std::map<std::pair<Id, std::set<std::string>>, std::size_t> views_with_key;
  for (const Id& id : listed) {
    const Relation& relation = relations.by_id.at(id);
    const Names key = readable_key(relation);
    if (key.empty()) continue;
    const Id& table = relation.column(key[0])->origin.table;
    std::set<std::string> columns;
    for (const std::string& part : key) columns.insert(relation.column(part)->origin.name);
    std::vector<const Relation*>& keyed = keyed_by_[table];
    if (!relation.is_view()) {
      keyed.insert(keyed.begin(), &relation);
    } else if (++views_with_key[{table, columns}] <= most_views_for_a_key) {
      keyed.push_back(&relation);
    }
  }
}

std::vector<DraftJoin> JoinFinder::joins_of(const Relation& relation) const {
  std::vector<Id> tables;
  for (const Column& column : relation.columns) {
    if (!column.origin.table.empty()) base::add_once(tables, column.origin.table);
  }
  std::vector<DraftJoin> joins;
  for (const Id& id : tables) {
    const Relation& table = relations_.by_id.at(id);
    for (const ForeignKey& key : table.foreign_keys) follow(relation, id, key, joins);
    // A view that shows a table's own key points at that table's row.
    std::vector<DraftJoin> to_itself;
    if (relation.is_view() && !table.keys.empty()) follow(relation, id, {table.keys[0], id, table.keys[0]}, to_itself);
    if (!to_itself.empty() && to_itself[0].target != &relation) base::add_once(joins, to_itself[0]);
  }
  return joins;
}

void JoinFinder::follow(const Relation& relation, const Id& table, const ForeignKey& key,
                        std::vector<DraftJoin>& joins) const {
  const auto targets = keyed_by_.find(key.target);
  if (targets == keyed_by_.end()) return;
  for (const Relation* target : targets->second) {
    const Names target_key = readable_key(*target);
    DraftJoin join{{}, target};
    for (const std::string& part : target_key) {
      const TableColumn& origin = target->column(part)->origin;
      const auto index =
          static_cast<std::size_t>(std::ranges::find(key.target_columns, origin.name) - key.target_columns.begin());
      if (origin.table != key.target || index == key.columns.size()) break;
      const auto shown = std::ranges::find(relation.columns, TableColumn{table, key.columns[index]}, &Column::origin);
      if (shown != relation.columns.end() && shown->readable) join.columns.push_back(shown->name);
    }
    if (join.columns.size() == target_key.size()) base::add_once(joins, std::move(join));
  }
}

}  // namespace admin
