#include "policy/secrecy/kept_back.h"

#include "base/text.h"
#include "base/words.h"
#include "policy/secrecy/doubts.h"

namespace policy {
namespace {

std::vector<std::string> names_in_rules_of(const View& entry) {
  std::vector<std::string> names = entry.hide;
  for (const Mask& mask : entry.masks) names.push_back(mask.column);
  return names;
}

// A name that was misspelled, or whose column has been renamed, could mean any of the others.
bool names_a_missing_column(const View& entry, const std::vector<ColumnLineage>& columns) {
  return std::ranges::any_of(names_in_rules_of(entry), [&](const std::string& name) {
    return std::ranges::count(columns, name, &ColumnLineage::name) == 0 &&
           !(entry.show && base::contains(*entry.show, name));
  });
}

// The columns of tables and unlisted views that it passes on or is computed from, and that the entry does not show. Of
// several of one relation, one that it is named after is taken to be the secret, and an id to be none.
Sources secret_inputs_of(const ColumnLineage& column, const Given& given, const View& entry,
                         const std::set<Name>& unlisted) {
  Sources inputs = column.sources;
  std::erase_if(inputs, [&](const RelationColumn& input) {
    return !unlisted.contains(input.relation) && std::ranges::count(given.scans.all, input.relation, &Scan::table) == 0;
  });
  for (const ColumnLineage& other : given.columns) {
    if (entry.keeps_back(other.name)) continue;
    for (const ScanColumn& origin : other.origins) inputs.erase(given.scans.named(origin));
    for (const RelationColumn& source : other.is_only_its_origins ? other.sources : Sources()) {
      if (std::ranges::count(given.scans.all, source.relation, &Scan::table) == 0) inputs.erase(source);
    }
  }
  std::erase_if(inputs, [&, all = inputs](const RelationColumn& input) {
    if (input.column == column.name || std::ranges::count(all, input.relation, &RelationColumn::relation) == 1)
      return false;
    return all.contains({input.relation, column.name}) || base::Words(input.column).last() == "id";
  });
  for (const ScanColumn& origin : column.origins) inputs.insert(given.scans.named(origin));
  return inputs;
}

}  // namespace

Sources secrets_of(const Listed& listed) {
  Sources secrets;
  Sources shown;
  for (const ColumnLineage& column : listed.given().columns) {
    if (!listed.shows_raw(column.name)) {
      base::insert_all(secrets, column.sources);
    } else if (column.is_only_its_origins) {
      base::insert_all(shown, column.sources);
    }
  }
  // One side of a self-join may be shown, and the other not.
  for (const ColumnLineage& column : listed.given().columns) {
    if (listed.shows_raw(column.name) || column.origins.empty()) continue;
    for (const RelationColumn& source : column.sources) shown.erase(source);
  }
  std::erase_if(secrets, [&](const RelationColumn& source) { return shown.contains(source); });
  return secrets;
}

const View* KeptBack::keeper_of(const RelationColumn& column) {
  const Views& views = around_.catalog.views;
  if (const View* entry = views.entry_for(column.relation)) {
    // An index's expression has no name, and may be of any column.
    if (entry->keeps_back(column.column) || (column.column.empty() && !names_in_rules_of(*entry).empty())) return entry;
    if (entry == &judged_ || names_in_rules_of(*entry).empty()) return nullptr;
    const std::shared_ptr<const Lineage>& lineage = around_.relation_of(*entry).lineage;
    return lineage && names_a_missing_column(*entry, lineage->columns) ? entry : nullptr;
  }
  if (!std::exchange(has_read_others_, true)) {
    for (const View& entry : views) add_rules_of(entry);
  }
  for (const RelationColumn& key : {column, {column.relation, ""}, {{}, column.column}}) {
    if (const auto found = by_others_.find(key); found != by_others_.end()) return found->second;
  }
  return nullptr;
}

void KeptBack::add_rules_of(const View& entry) {
  const std::vector<std::string> names = names_in_rules_of(entry);
  if (names.empty()) return;
  const Listed other{entry, entry.sql.empty() ? around_.relation_of(entry) : around_.facts_of(entry), around_};
  const std::vector<const Lineage*> sources = other.row_sources();
  // Its relation may have been renamed.
  if (sources.empty()) {
    for (const std::string& name : names) by_others_.emplace(RelationColumn{{}, name}, &entry);
  }
  const auto is_unlisted = [&](const Name& table) { return around_.catalog.views.entry_for(table) == nullptr; };
  std::set<Name> unlisted;
  for (const Lineage* source : sources)
    std::ranges::copy_if(source->relations, std::inserter(unlisted, unlisted.end()), is_unlisted);
  if (unlisted.empty()) return;
  const Given& given = other.given();
  if (names_a_missing_column(entry, given.columns)) {
    for (const Name& table : unlisted) by_others_.emplace(RelationColumn{table, ""}, &entry);
  }
  for (const ColumnLineage& column : given.columns) {
    if (!base::contains(names, column.name)) continue;
    for (const RelationColumn& input : secret_inputs_of(column, given, entry, unlisted))
      by_others_.emplace(input, &entry);
  }
}

}  // namespace policy
