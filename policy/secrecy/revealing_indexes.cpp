// An index gives rows in its own order. One on (department, salary) so ranks a department by a salary that is hidden.

#include "base/text.h"
#include "policy/parse/expressions.h"
#include "policy/rewrite/rules.h"
#include "policy/secrecy/doubts.h"

namespace policy {
namespace {

// A relation that `sql` joins to itself may have a column shown for one side only.
bool is_shown(const Listed& listed, const Lineage& lineage, const ColumnLineage& column) {
  if (listed.view.sql.empty()) return listed.shows_raw(column.name);
  if (!column.storage.is_key && std::ranges::count(listed.row_sources(), &lineage) > 1) return false;
  return std::ranges::any_of(listed.facts.columns, [&](const ColumnFacts& output) {
    return output.relation == lineage.id && output.number == column.number && listed.shows_raw(output.name);
  });
}

// So may one that a view does.
bool is_shown_for_each_scan(const Listed& listed, const Lineage& lineage, const ScanColumn& wanted) {
  std::set<std::size_t> scans;
  for (const ColumnLineage& column : lineage.columns) {
    for (const ScanColumn& origin : column.origins) {
      if (lineage.scans.named(origin) == lineage.scans.named(wanted) && is_shown(listed, lineage, column))
        scans.insert(origin.scan);
    }
  }
  const auto is_of_its_table = [&](const Scan& scan) {
    return scan.is_shown && scan.table == lineage.scans.named(wanted).relation;
  };
  return wanted.is_key || std::ssize(scans) >= std::ranges::count_if(lineage.scans.all, is_of_its_table);
}

// The tables' columns that the entry passes on unchanged.
std::set<RelationColumn> shown_as_stored(const Listed& listed, const Lineage& lineage) {
  std::set<RelationColumn> shown;
  for (const ColumnLineage& column : lineage.columns) {
    if (!column.storage.is_stored || !is_shown(listed, lineage, column)) continue;
    shown.insert({lineage.name, column.name});
    const auto is_for_each = [&](const ScanColumn& origin) { return is_shown_for_each_scan(listed, lineage, origin); };
    if (!std::ranges::all_of(column.origins, is_for_each)) continue;
    for (const RelationColumn& source : column.sources) {
      const auto is_generated_from_it = [&](const ScanColumn& origin) {
        return lineage.scans.named(origin).relation == source.relation && origin.name != source.column;
      };
      if (std::ranges::none_of(column.origins, is_generated_from_it)) shown.insert(source);
    }
  }
  return shown;
}

// The planner reads an index of one hidden column only for its predicate, a filter, or what is computed from it. A
// view's join on a key must keep its index.
bool may_be_read_in_order(const StoredIndex& index, const Listed& listed, const Lineage& lineage,
                          const RelationColumn& wanted) {
  const bool is_filtered = listed.view.filters_rows() || lineage.is_filtered || lineage.has_policies_in_force;
  if (index.keys.size() > 1 || index.includes_more || index.is_partial || (is_filtered && !index.is_on_key))
    return true;
  if (!listed.view.masks.empty() || !listed.view.sql.empty()) return true;
  if (names_column(where_of(listed.view), {wanted.column})) return true;
  return std::ranges::any_of(lineage.columns, [&](const ColumnLineage& column) {
    return column.sources.contains(wanted) && listed.shows_raw(column.name);
  });
}

// A table that only a condition or a function reads can still drive the plan.
bool tests_a_table_with_index_on_secret(const Listed& listed) {
  std::map<Name, std::vector<StoredIndex>> tested;
  for (const Lineage* lineage : listed.named_by_filter()) {
    base::insert_all(tested, lineage->indexes);
    base::insert_all(tested, lineage->inner_indexes);
  }
  if (listed.facts.lineage) base::insert_all(tested, listed.facts.lineage->inner_indexes);
  for (const Lineage* lineage : listed.row_sources())
    std::erase_if(tested, [&](const auto& table) { return lineage->indexes.contains(table.first); });
  if (tested.empty()) return false;
  const Sources own = secrets_of(listed);
  return std::ranges::any_of(tested, [&](const auto& table) {
    const auto is_secret = [&](const std::string& key) {
      const RelationColumn column{table.first, key};
      return (own.contains(column) || listed.kept_back.keeper_of(column) != nullptr || listed.is_not_granted(column)) &&
             !listed.holds_only_the_tenant(column);
    };
    return std::ranges::any_of(table.second, [&](const StoredIndex& index) {
      return (index.keys.size() > 1 || index.is_partial) && std::ranges::any_of(index.keys, is_secret);
    });
  });
}

// What an unlisted table does not give is secret too.
bool calls_function_with_index_on_secret(const Listed& listed, const Lineage& lineage) {
  if (lineage.indexes_in_functions.empty()) return false;
  return std::ranges::any_of(lineage.indexes_in_functions, [&](const auto& table) {
    const bool is_listed = listed.around.catalog.views.entry_for(table.first) != nullptr;
    return std::ranges::any_of(table.second, [&](const StoredIndex& index) {
      if (!lineage.may_use(table.first, index)) return false;
      return index.has_accidental_order || std::ranges::any_of(index.keys, [&](const std::string& key) {
               if (listed.holds_only_the_tenant({table.first, key})) return false;
               const bool is_sought = key == index.keys[0] && lineage.columns_read.contains({table.first, key});
               return listed.kept_back.keeper_of({table.first, key}) != nullptr ||
                      listed.is_not_granted({table.first, key}) || (!is_listed && !is_sought);
             });
    });
  });
}

// A B-tree merges no entries if it has columns that are not keys. A unique one can still repeat a NULL.
void add_merged_keys(const Lineage& lineage, const Name& table, const StoredIndex& index, Protection& protection) {
  if (index.is_primary || index.includes_more) return;
  for (const std::string& key : index.keys) {
    std::set<std::string>& names =
        base::contains(index.descending_keys, key) ? protection.indexed_descending : protection.indexed_ascending;
    names.insert(key);
    for (const ColumnLineage& column : lineage.columns) {
      const bool is_it = key.empty() ? !column.storage.is_stored : column.sources.contains({table, key});
      if (is_it || protection.may_equate_columns) names.insert(column.name);
    }
  }
}

}  // namespace

void add_revealing_indexes(const Listed& listed, Protection& protection) {
  protection.has_unnamed_revealing_indexes = tests_a_table_with_index_on_secret(listed);
  for (const Lineage* lineage : listed.row_sources()) {
    protection.has_unnamed_revealing_indexes |= calls_function_with_index_on_secret(listed, *lineage);
    const bool shows_whole_table =
        lineage->tables.contains(lineage->name) && !lineage->has_wider_child &&
        std::ranges::all_of(lineage->columns, [&](const auto& column) { return is_shown(listed, *lineage, column); });
    if (lineage->indexes.empty()) continue;
    const std::set<RelationColumn> shown = shows_whole_table ? Sources() : shown_as_stored(listed, *lineage);
    for (const auto& [table, indexes] : lineage->indexes) {
      for (const StoredIndex& index : indexes) {
        if (protection.hides_rows()) add_merged_keys(*lineage, table, index, protection);
        const auto reveals = [&, &table = table](const std::string& key) {
          return !shown.contains({table, key}) && may_be_read_in_order(index, listed, *lineage, {table, key}) &&
                 !listed.holds_only_the_tenant({table, key});
        };
        const bool tells_of_rows = index.has_accidental_order && protection.hides_rows();
        if (!tells_of_rows && (shows_whole_table || std::ranges::none_of(index.keys, reveals))) continue;
        protection.revealing_indexes.push_back(index.name);
        const auto relative = lineage->relatives.lower_bound({table, {}});
        protection.has_unnamed_revealing_indexes |= relative != lineage->relatives.end() && relative->first == table;
      }
    }
  }
  if (protection.has_unnamed_revealing_indexes && std::ranges::any_of(listed.lineages(), &Lineage::steers_planner)) {
    protection.doubts.push_back(
        {"RULES_BYPASSED",
         listed.view.name +
             " calls a function that sets the planner's switches, and so may give rows in the order of what is hidden.",
         "Take the enable_ settings out of that function."});
  }
}

}  // namespace policy
