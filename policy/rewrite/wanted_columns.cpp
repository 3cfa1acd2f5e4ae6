#include "policy/rewrite/wanted_columns.h"

#include "policy/parse/expressions.h"

namespace policy {

WantedColumns::WantedColumns(const Original& original) {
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
  return columns;
}

}  // namespace policy
