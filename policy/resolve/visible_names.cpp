#include "policy/resolve/visible_names.h"

#include <algorithm>
#include <unordered_set>

#include "base/text.h"

namespace policy {

const Binding* Range::find(std::string_view column) const {
  const auto found = std::ranges::find(columns, column, &Binding::name);
  return found == columns.end() ? nullptr : &*found;
}

VisibleNames::Found VisibleNames::find_here(std::string_view column) const {
  Found found;
  for (const Entry& entry : entries) {
    if (!entry.shows_bare_columns) continue;
    if (const Binding* binding = entry.range->find(column)) return {binding};
    found.may_be_unknown_column |= entry.range->has_unknown_columns;
    found.is_system_column |= entry.range->has_system_columns &&
                              base::is_any_of(column, {"tableoid", "ctid", "xmin", "xmax", "cmin", "cmax"});
  }
  return found;
}

VisibleNames::Found VisibleNames::find(std::string_view column) const {
  const Found found = find_here(column);
  // A column that we cannot see would hide any outer one of its name.
  const bool ends_here = found.binding != nullptr || found.may_be_unknown_column || found.is_system_column;
  return ends_here || outer == nullptr ? found : outer->find(column);
}

const Range* VisibleNames::find_range(std::string_view schema, std::string_view name) const {
  for (const Entry& entry : entries) {
    const Range& range = *entry.range;
    if (range.name == name && (schema.empty() || (range.view != nullptr && range.view->id.schema == schema))) {
      return &range;
    }
  }
  return outer == nullptr ? nullptr : outer->find_range(schema, name);
}

std::vector<std::string> readable_names(const Range& range) {
  std::vector<std::string> names;
  for (const Binding& binding : range.columns) {
    if (binding.is_readable()) names.emplace_back(binding.name);
  }
  return names;
}

std::vector<std::string> VisibleNames::column_names() const {
  std::vector<std::string> names;
  std::unordered_set<std::string_view> seen;  // Stars can repeat a name many thousand times.
  for (const VisibleNames* visible = this; visible != nullptr; visible = visible->outer) {
    for (const Entry& entry : visible->entries) {
      if (!entry.shows_bare_columns) continue;
      for (const Binding& binding : entry.range->columns) {
        if (binding.is_readable() && seen.insert(binding.name).second) names.emplace_back(binding.name);
      }
    }
  }
  return names;
}

std::vector<std::string> VisibleNames::range_names() const {
  std::vector<std::string> names;
  for (const VisibleNames* visible = this; visible != nullptr; visible = visible->outer) {
    for (const Entry& entry : visible->entries) {
      if (!entry.range->name.empty()) names.emplace_back(entry.range->name);
    }
  }
  return names;
}

}  // namespace policy
