#include "server/admin/init/draft_joins.h"

#include <optional>
#include <unordered_map>

#include "base/text.h"

namespace admin {
namespace {

// A key of an entry, and what its columns are called in the table or view that a foreign key names.
struct Target {
  const Entry* entry;
  Names key;
  Names there;
};

// The shown column that is this one of the entry's own relation, or of a table behind it.
const Column* shown_column(const Entry& entry, const TableColumn& wanted) {
  const std::vector<Column>& columns = entry.relation->columns;
  const auto found = std::ranges::find_if(columns, [&](const Column& column) {
    return (wanted.table == entry.relation->id ? column.name == wanted.name : column.origin == wanted) &&
           entry.shows(column.name);
  });
  return found == columns.end() ? nullptr : &*found;
}

std::optional<DraftJoin> join_by(const Entry& entry, const Id& owner, const ForeignKey& key, const Target& target) {
  DraftJoin join{{}, target.entry, target.key};
  for (const std::string& part : target.there) {
    const auto index =
        static_cast<std::size_t>(std::ranges::find(key.target_columns, part) - key.target_columns.begin());
    const Column* shown = index < key.columns.size() ? shown_column(entry, {owner, key.columns[index]}) : nullptr;
    if (shown == nullptr) return std::nullopt;
    join.columns.push_back(shown->name);
  }
  return join;
}

class JoinFinder {
 public:
  JoinFinder(const Relations& relations, const std::vector<Entry>& entries) : relations_(relations) {
    for (const Entry& entry : entries) {
      for (const Names& key : entry.keys) targets_[entry.relation->id].push_back({&entry, key, key});
    }
    for (const Entry& entry : entries) {
      for (const Names& key : entry.keys) {
        if (entry.relation->is_view()) add_key_of_view(entry, key);
      }
    }
  }

  void add_joins(Entry& entry) const {
    std::vector<Id> owners{entry.relation->id};
    for (const Column& column : entry.relation->columns) {
      if (!column.origin.table.empty()) base::add_once(owners, column.origin.table);
    }
    for (const Id& id : owners) {
      const Relation& owner = relations_.by_id.at(id);
      for (const ForeignKey& key : owner.foreign_keys) {
        for (DraftJoin& join : follow(entry, id, key)) base::add_once(entry.joins, std::move(join));
      }
      // A view that shows a table's own key points at that table's row.
      if (&owner == entry.relation || owner.keys.empty()) continue;
      std::vector<DraftJoin> to_itself = follow(entry, id, {owner.keys[0], id, owner.keys[0]});
      if (to_itself.empty() || to_itself[0].target == &entry || base::contains(entry.joins, to_itself[0])) continue;
      to_itself[0].source = DraftJoin::Source::same_row;
      entry.joins.push_back(std::move(to_itself[0]));
    }
  }

 private:
  void add_key_of_view(const Entry& entry, const Names& key) {
    // A join to each of many views of one table would help nobody, and the draft would grow with their square.
    constexpr std::size_t most_views_for_a_key = 10;
    const Id& table = entry.relation->column(key[0])->origin.table;
    Names there;
    for (const std::string& part : key) {
      const TableColumn& origin = entry.relation->column(part)->origin;
      if (table.empty() || origin.table != table) return;
      there.push_back(origin.name);
    }
    if (++views_with_key_[{table, {there.begin(), there.end()}}] <= most_views_for_a_key) {
      targets_[table].push_back({&entry, key, there});
    }
  }

  // At most one join to each entry.
  std::vector<DraftJoin> follow(const Entry& entry, const Id& owner, const ForeignKey& key) const {
    std::vector<DraftJoin> joins;
    const auto targets = targets_.find(key.target);
    if (targets == targets_.end()) return joins;
    for (const Target& target : targets->second) {
      if (!joins.empty() && joins.back().target == target.entry) continue;
      if (std::optional<DraftJoin> join = join_by(entry, owner, key, target)) joins.push_back(std::move(*join));
    }
    return joins;
  }

  const Relations& relations_;
  // For each relation: its own entry's keys, then those of the first few views that have them too.
  std::unordered_map<Id, std::vector<Target>> targets_;
  std::map<std::pair<Id, std::set<std::string>>, std::size_t> views_with_key_;
};

}  // namespace

void add_declared_joins(const Relations& relations, std::vector<Entry>& entries) {
  const JoinFinder finder(relations, entries);
  for (Entry& entry : entries) finder.add_joins(entry);
}

}  // namespace admin
