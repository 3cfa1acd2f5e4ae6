#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "policy/catalog/names.h"
#include "policy/parse/parse_tree.h"

namespace policy {

// Tells the tenant in SQL text.
struct TenantFilter {
  std::string setting;  // Empty if there is no tenant.
  std::vector<Name> functions;
  std::vector<Name> lookups;  // Those of them that read a table too.

  bool names_tenant(const Node& expression) const;
  bool calls_a_lookup(const Node& expression) const;
  // The names of the columns that any part of a condition compares with the tenant, or looks up among its rows.
  std::set<std::string> columns_compared_by(const Node& condition) const;
  // The column of `column = <the tenant>`, or of the same with IN or ANY.
  std::optional<std::string> column_equated_by(const Node& condition) const;
};

}  // namespace policy
