#include "policy/lineage/stored_columns.h"

#include <algorithm>

#include "base/text.h"
#include "base/words.h"
#include "policy/lineage/telling_names.h"

namespace policy {
namespace {

bool is_in_a_key(const StoredRelation& table, const std::string& column) {
  const auto has_it = [&](const std::vector<std::string>& key) { return base::contains(key, column); };
  return std::ranges::any_of(table.declared_keys, has_it) ||
         std::ranges::any_of(table.indexes, [&](const StoredIndex& index) {
           return index.is_unique && !index.is_partial && has_it(index.keys);
         });
}

bool is_its_own_id(const StoredRelation& table, const StoredColumn& column) {
  return !column.references_a_table &&
         (base::is_any_of(base::ascii_lower(column.name), {"id", "uuid", "guid", "pk"}) ||
          base::contains(tables_named_by(column.name, table.name.name), base::Words(table.name.name).joined()));
}

}  // namespace

bool is_unique(const StoredRelation& table, const std::string& column) {
  const auto is_it_or_a_time = [&](const std::string& key) {
    const auto found = std::ranges::find(table.columns, key, &StoredColumn::name);
    return key == column || (found != table.columns.end() && base::contains(time_type_ids, found->type));
  };
  bool is_taken_for_a_key = column == "id";
  for (const StoredIndex& index : table.indexes) {
    // As in (tenant_id, lower(id)).
    is_taken_for_a_key &= !index.is_unique || index.keys.size() == 1 || !base::contains(index.keys, "");
    if (!index.is_unique || !base::contains(index.keys, column)) continue;
    if (index.keys.size() == 1 && !index.is_partial) return true;
    is_taken_for_a_key &= std::ranges::all_of(index.keys, is_it_or_a_time);
  }
  for (const std::vector<std::string>& key : table.declared_keys)
    is_taken_for_a_key &= !base::contains(key, column) || std::ranges::all_of(key, is_it_or_a_time);
  // Each partition may number its own rows.
  for (const StoredColumn& other : table.columns)
    is_taken_for_a_key &= !other.is_partition_key || is_it_or_a_time(other.name);
  return is_taken_for_a_key;
}

Storage storage_in_parts(const StoredRelation& table, const std::vector<const StoredRelation*>& parts) {
  const auto is_other_key = [](const StoredColumn& column) {
    return column.is_partition_key && !base::contains(time_type_ids, column.type);
  };
  const bool are_periods = std::ranges::any_of(table.columns, &StoredColumn::is_partition_key) &&
                           std::ranges::none_of(table.columns, is_other_key) &&
                           std::ranges::count(parts, 'p', &StoredRelation::kind) == 0;
  return {.has_unbound_children = table.kind != 'p' && !parts.empty(),
          .has_joint_statistics = std::ranges::any_of(parts, &StoredRelation::has_joint_statistics),
          .has_statistics_by_part = !parts.empty() && !are_periods};
}

Storage storage_of(const StoredRelation& table, const StoredColumn& column, Storage storage) {
  storage.is_stored = !column.is_virtual;
  storage.is_key = column.is_foreign_key;
  storage.is_partition_key = column.is_partition_key;
  storage.has_joint_statistics |= column.has_joint_statistics;
  for (const StoredIndex& index : table.indexes) {
    if (!base::contains(index.keys, column.name)) continue;
    storage.is_in_index = true;
    storage.is_key |= index.is_primary;
  }
  return storage;
}

ScanColumn origin_of(const StoredRelation& table, const StoredColumn& column) {
  const bool is_declared = column.is_foreign_key || column.type == uuid_type_id || column.name == "id";
  const bool is_named = column.name.ends_with("_id") || column.name.ends_with("Id");
  const bool is_key = is_declared || (is_named && base::contains(integer_type_ids, column.type));
  // A partition's siblings may have the same values.
  const bool has_no_repeats = is_unique(table, column.name) && table.parents.empty();
  return {.name = column.name,
          .is_unique = has_no_repeats,
          .is_identity = has_no_repeats && is_in_a_key(table, column.name) && is_its_own_id(table, column),
          .is_generated = column.is_generated,
          .is_id = is_declared || (is_named && !names_another_system(base::Words(column.name).joined(0, 1))),
          .is_key = is_key,
          .is_document = base::contains(json_type_ids, column.type),
          .has_own_equality = column.has_own_collation || column.type == bpchar_type_id};
}

}  // namespace policy
