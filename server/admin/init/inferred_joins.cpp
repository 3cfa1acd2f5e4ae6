#include "server/admin/init/inferred_joins.h"

#include <tuple>
#include <unordered_map>

#include "base/text.h"
#include "server/admin/init/words.h"

namespace admin {
namespace {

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
bool is_polymorphic(const Relation& relation, const std::string& stem) {
  return std::ranges::any_of(relation.columns, [&](const Column& column) {
    const std::string name = Words(column.name).joined();
    return name == stem + "type" || (stem == "object" && name == "contenttypeid");
  });
}

// An entry whose name ends in some words, and what comes before them: "dim" of dim_customers.
struct Candidate {
  const Entry* entry;
  std::string prefix;
};

class JoinGuesser {
 public:
  JoinGuesser(const Relations& relations, const std::vector<Entry>& entries) : relations_(relations) {
    for (const Entry& entry : entries) {
      if (entry.keys.empty() || entry.keys[0].size() != 1) continue;
      const Words words(entry.relation->name.name);
      for (std::size_t i = 0; i < words.size(); ++i)
        by_ending_[words.joined(i)].push_back({&entry, words.joined(0, i)});
      // A view's key may be just what it groups by, such as a country.
      const std::string& key = entry.keys[0][0];
      const bool names_its_rows = !entry.relation->is_view() || base::is_any_of(Words(key).last(), {"id", "key"});
      if (names_its_rows && !has_a_join(entry, key)) by_key_[key].push_back({&entry});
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
    static const base::WordList of_another_system("external legacy remote old provider stripe paypal google github");
    const Words words(column.name);
    if (words.size() == 1 && words.last().ends_with("id") && words.last().size() > 4) {
      return best_named(entry, column, words.joined().substr(0, words.last().size() - 2), true);
    }
    if (words.size() < 2 || words.last() != "id") return nullptr;
    const std::size_t end = words.size() - 1;
    if (is_polymorphic(*entry.relation, words.joined(0, end))) return nullptr;
    if (words.last(1) == "by") return best_named(entry, column, "user", true);
    // The first words may be a role, as in billing_address_id.
    for (std::size_t first = 0; first < end; ++first) {
      if (const Entry* target = best_named(entry, column, words.joined(first, end), first == 0)) {
        // Beside a key of its own, orders.order_id is what someone else calls the order.
        return target == &entry && first == 0 && key_of(entry).name != column.name ? nullptr : target;
      }
      if (of_another_system.contains(words.joined(first, first + 1))) return nullptr;
    }
    const bool may_be_its_own = !entry.keys.empty() && entry.keys[0].size() == 1 && fits(column, entry);
    return may_be_its_own && words.joined() == "parentid" ? &entry : nullptr;
  }

  const Entry* best_named(const Entry& entry, const Column& column, const std::string& thing,
                          bool with_any_prefix) const {
    // Django's and dbt's names start with their application or layer.
    const std::string our_prefix = Words(entry.relation->name.name).joined(0, 1);
    std::vector<Candidate> candidates;
    for (const std::string& form : with_plurals(thing)) {
      const auto found = by_ending_.find(form);
      if (found == by_ending_.end()) continue;
      std::ranges::copy_if(found->second, std::back_inserter(candidates), [&](const Candidate& candidate) {
        return with_any_prefix || candidate.prefix.empty() || candidate.prefix == our_prefix;
      });
    }
    return best_of(candidates, entry, column, our_prefix);
  }

  const Entry* keyed_by(const Entry& entry, const Column& column) const {
    static const base::WordList of_any_table(
        "id uuid guid pk key code name slug version number no type kind status value title label url path year month "
        "rowid externalid");
    const auto found = by_key_.find(column.name);
    if (found == by_key_.end() || of_any_table.contains(Words(column.name).joined())) return nullptr;
    // Of two relations with one key, neither says which is the other's parent.
    if (!entry.keys.empty() && entry.keys[0] == Names{column.name}) return nullptr;
    return best_of(found->second, entry, column, "");
  }

  static bool fits(const Column& column, const Entry& target) {
    return kind_of_key(key_of(target)) == kind_of_key(column);
  }

  static const Entry* best_of(const std::vector<Candidate>& candidates, const Entry& entry, const Column& column,
                              const std::string& our_prefix) {
    const Entry* best = nullptr;
    std::tuple<bool, bool, bool, bool, bool> best_rank;
    for (const auto& [target, prefix] : candidates) {
      if (!fits(column, *target)) continue;
      const std::tuple rank{true, target->relation->name.schema == entry.relation->name.schema, prefix.empty(),
                            prefix == our_prefix, !target->relation->is_view()};
      if (rank >= best_rank) best = rank > best_rank ? target : nullptr;
      best_rank = std::max(best_rank, rank);
    }
    return best;
  }

  const Relations& relations_;
  // Both hold the entries whose key is one column.
  std::unordered_map<std::string, std::vector<Candidate>> by_ending_;
  std::unordered_map<std::string, std::vector<Candidate>> by_key_;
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
