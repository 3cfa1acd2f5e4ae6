#include "server/admin/init/entry.h"

#include "base/text.h"

namespace admin {

bool Entry::shows(const std::string& column) const { return base::contains(shown, column); }

void Entry::add_key(const Names& key) {
  const auto is_within = [&](const Names& known) {
    return std::ranges::all_of(known, [&](const std::string& part) { return base::contains(key, part); });
  };
  if (std::ranges::all_of(key, [&](const std::string& part) { return shows(part); }) &&
      std::ranges::none_of(keys, is_within)) {
    keys.push_back(key);
  }
}

Entry new_entry(const Relation& relation, const Names& secrets) {
  Entry entry{&relation};
  for (const Column& column : relation.columns) {
    if (column.readable) (base::contains(secrets, column.name) ? entry.secrets : entry.shown).push_back(column.name);
  }
  for (const Names& key : relation.keys) entry.add_key(key);
  return entry;
}

Entry listed_entry(const Relation& relation, const policy::View& view) {
  Entry entry{&relation};
  for (const Column& column : relation.columns) {
    if (column.readable && view.shows(column.name)) entry.shown.push_back(column.name);
  }
  for (const Names& key : view.keys()) entry.add_key(key);
  for (const Names& key : relation.keys) entry.add_key(key);
  return entry;
}

}  // namespace admin
