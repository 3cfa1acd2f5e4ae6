#include "server/admin/init/inferred_joins.h"

#include <map>
#include <optional>
#include <tuple>

#include "base/text.h"
#include "base/words.h"
#include "policy/lineage/telling_names.h"

namespace admin {
namespace {

using base::Words;

// Types whose values may be compared as keys have the same kind. It is empty for a type that makes no key.
std::string_view kind_of_key(const Column& column) {
  if (base::is_any_of(column.type, {"int2", "int4", "int8", "numeric"})) return "number";
  if (column.category == 'S') return "text";
  return column.type == "uuid" ? "uuid" : "";
}

const Column& key_of(const Entry& entry) { return *entry.relation->column(entry.keys[0][0]); }

bool has_a_join(const Entry& entry, const std::string& column) {
  return std::ranges::any_of(entry.joins, [&](const DraftJoin& join) { return base::contains(join.columns, column); });
}

// As with owner_id beside owner_type, each row says which table it means.
bool is_polymorphic(const Relation& relation, const Column& id) {
  std::set<std::string> names;
  for (const Column& column : relation.columns) names.insert(column.name);
  return !policy::type_column_of(id.name, names).empty();
}

// Entries whose key is one column, counted by a name and by all that ranks them. A thousand schemas may each have
// their `users`, so no search goes through them.
class Candidates {
 public:
  // `prefix` is what comes before that name in the entry's own: "dim" of dim_customers.
  void add(const std::string& name, const Entry& entry, const std::string& prefix) {
    for (const Choice& schema : {Choice(entry.relation->name.schema), any}) {
      for (const Choice& start : {Choice(prefix), any}) {
        Tally& tally = tallies_[name][{kind_of_key(key_of(entry)), schema, start, entry.relation->is_view()}];
        tally = {&entry, tally.count + 1};
      }
    }
  }

  // The same schema counts most, then no prefix, then ours, then being a table. Null for a tie.
  const Entry* best(const Names& names, const Entry& entry, const Column& column, const std::string& our_prefix,
                    bool with_any_prefix) const {
    std::vector<Choice> prefixes{"", our_prefix};
    if (with_any_prefix) prefixes.push_back(any);
    for (const Choice& schema : {Choice(entry.relation->name.schema), any}) {
      for (const Choice& prefix : prefixes) {
        for (const bool is_view : {false, true}) {
          const Tally found = tally_of(names, {kind_of_key(column), schema, prefix, is_view});
          if (found.count > 0) return found.count == 1 ? found.entry : nullptr;
        }
      }
    }
    return nullptr;
  }

 private:
  using Choice = std::optional<std::string>;
  using Rank = std::tuple<std::string_view, Choice, Choice, bool>;  // The key's kind, schema, prefix and is_view.
  static inline const Choice any;

  struct Tally {
    const Entry* entry = nullptr;
    std::size_t count = 0;
  };

  Tally tally_of(const Names& names, const Rank& rank) const {
    Tally all;
    for (const std::string& name : names) {
      const auto named = tallies_.find(name);
      if (named == tallies_.end()) continue;
      if (const auto found = named->second.find(rank); found != named->second.end())
        all = {found->second.entry, all.count + found->second.count};
    }
    return all;
  }

  std::map<std::string, std::map<Rank, Tally>> tallies_;
};

class JoinGuesser {
 public:
  JoinGuesser(const Relations& relations, const std::vector<Entry>& entries) : relations_(relations) {
    for (const Entry& entry : entries) {
      if (entry.keys.empty() || entry.keys[0].size() != 1) continue;
      const Words words(entry.relation->name.name);
      for (std::size_t i = 0; i < words.size(); ++i) by_ending_.add(words.joined(i), entry, words.joined(0, i));
      // A view's key may be just what it groups by, such as a country.
      const std::string& key = entry.keys[0][0];
      const bool names_its_rows = !entry.relation->is_view() || base::is_any_of(Words(key).last(), {"id", "key"});
      if (names_its_rows && !has_a_join(entry, key)) by_key_.add(key, entry, "");
    }
  }

  const Entry* target_of(const Entry& entry, const Column& column) const {
    if (kind_of_key(column).empty() || has_a_join(entry, column.name) || has_a_foreign_key(column)) return nullptr;
    const Entry* target = named_by(entry, column);
    if (target == nullptr) target = keyed_by(entry, column);
    return target == &entry && key_of(entry).name == column.name ? nullptr : target;
  }

 private:
  // Its target is then not listed.
  bool has_a_foreign_key(const Column& column) const {
    return !column.origin.table.empty() &&
           std::ranges::any_of(relations_.by_id.at(column.origin.table).foreign_keys,
                               [&](const ForeignKey& key) { return base::contains(key.columns, column.origin.name); });
  }

  const Entry* named_by(const Entry& entry, const Column& column) const {
    const Words words(column.name);
    if (words.size() == 1 && words.last().ends_with("id") && words.last().size() > 4) {
      return best_named(entry, column, words.joined().substr(0, words.last().size() - 2), true);
    }
    if (words.size() < 2 || words.last() != "id") return nullptr;
    const std::size_t end = words.size() - 1;
    if (is_polymorphic(*entry.relation, column)) return nullptr;
    if (words.last(1) == "by") return best_named(entry, column, "user", true);
    // The first words may be a role, as in billing_address_id.
    for (std::size_t first = 0; first < end; ++first) {
      if (const Entry* target = best_named(entry, column, words.joined(first, end), first == 0)) {
        // Beside a key of its own, orders.order_id is what someone else calls the order.
        return target == &entry && first == 0 && key_of(entry).name != column.name ? nullptr : target;
      }
      if (policy::names_another_system(words.joined(first, first + 1))) return nullptr;
    }
    const bool may_be_its_own = !entry.keys.empty() && entry.keys[0].size() == 1 && fits(column, entry);
    return may_be_its_own && words.joined() == "parentid" ? &entry : nullptr;
  }

  const Entry* best_named(const Entry& entry, const Column& column, const std::string& thing,
                          bool with_any_prefix) const {
    // Django's and dbt's names start with their application or layer.
    const std::string our_prefix = Words(entry.relation->name.name).joined(0, 1);
    return by_ending_.best(base::with_plurals(thing), entry, column, our_prefix, with_any_prefix);
  }

  const Entry* keyed_by(const Entry& entry, const Column& column) const {
    static const base::WordList of_any_table(
        "id uuid guid pk key code name slug version number no type kind status value title label url path year month "
        "rowid externalid");
    if (of_any_table.contains(Words(column.name).joined())) return nullptr;
    // Of two relations with one key, neither says which is the other's parent.
    if (!entry.keys.empty() && entry.keys[0] == Names{column.name}) return nullptr;
    return by_key_.best({column.name}, entry, column, "", false);
  }

  static bool fits(const Column& column, const Entry& target) {
    return kind_of_key(key_of(target)) == kind_of_key(column);
  }

  const Relations& relations_;
  Candidates by_ending_;
  Candidates by_key_;
};

}  // namespace

void add_inferred_joins(const Relations& relations, std::vector<Entry>& entries) {
  const JoinGuesser guesser(relations, entries);
  for (Entry& entry : entries) {
    for (const std::string& name : entry.shown) {
      if (const Entry* target = guesser.target_of(entry, *entry.relation->column(name))) {
        entry.joins.push_back({{name}, target, target->keys[0], DraftJoin::Source::names});
      }
    }
  }
}

}  // namespace admin
