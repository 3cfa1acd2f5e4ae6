// What the planner can make of a condition that it moves into a view's query, or beside a policy. Each is as RowLineage
// has it.
#pragma once

#include "policy/lineage/node_tree.h"

namespace policy {

bool yields_to_conditions(const StoredNode& query);
// Of an expression. That is one way.
bool has_comparison(const StoredNode& node);
bool depends_on_order(const StoredNode& query);
bool compares_columns(const StoredNode& condition);

}  // namespace policy
