#include "policy/rewrite/wanted_columns.h"

#include "base/text.h"
#include "policy/parse/expressions.h"

namespace policy {

std::vector<const Column*> shown_key_of(const Source& source) {
  const View& view = *source.view;
  std::vector<const Column*> key;
  for (const Column& column : source.columns) {
    if (view.key.empty() ? column.facts->is_in_primary_key : base::contains(view.key, column.facts->name))
      key.push_back(&column);
  }
  const auto is_shown = [&](const Column* column) {
    return column->facts->readable && view.mask_on(column->facts->name) == nullptr;
  };
  if (key.size() < view.key.size() || !std::ranges::all_of(key, is_shown)) key.clear();
  return key;
}

WantedColumns::WantedColumns(const Original& original, bool wants_keys) : wants_keys_(wants_keys) {
  const Resolution& resolution = original.resolution;
  for_each_node(*original.statement.select, [&](const Node& node) {
    if (node.is("ColumnRef")) {
      names_.insert(node["fields"].last_name());
      // A star, a whole row, or a name that only PostgreSQL can place.
      wants_all_ |= resolution.column_of(node) == nullptr && resolution.output_of(node) == nullptr;
    } else if (node.is("JoinExpr")) {
      for (const Node& name : node["usingClause"]) names_.insert(name.string());
      wants_all_ |= node["isNatural"] || node["alias"]["colnames"];
    }
  });
}

std::vector<const Column*> WantedColumns::of(const Source& source) const {
  const bool wants_all = wants_all_ || (*source.node)["alias"]["colnames"];
  std::vector<const Column*> columns;
  for (const Column& column : source.columns) {
    if (wants_all || names_.contains(column.name)) columns.push_back(&column);
  }
  if (!wants_keys_) return columns;
  for (const Column* column : shown_key_of(source)) base::add_once(columns, column);
  return columns;
}

}  // namespace policy
