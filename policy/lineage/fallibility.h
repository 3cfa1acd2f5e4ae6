// Whether an expression of the administrator's can fail on data that a table may well hold. A built-in function can,
// unless it is known not to. An overflow, and a user's own function, do not count.
#pragma once

#include "policy/lineage/node_tree.h"
#include "policy/parse/parse_tree.h"

namespace policy {

bool is_fallible(const StoredNode& expression);
// For one node of a rule in the catalog, where types are not known.
bool is_fallible(const Node& node);

}  // namespace policy
