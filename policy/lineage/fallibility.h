// Whether an expression of the administrator's can fail on data that a table may well hold. A built-in function can,
// unless it is known not to. An overflow, and a user's own function, do not count.
#pragma once

#include "base/word_list.h"
#include "policy/lineage/node_tree.h"
#include "policy/parse/parse_tree.h"

namespace policy {

// The names of total_function_ids, and of ids_total_given_first_argument.
extern const base::WordList total_functions;
extern const base::WordList total_given_first_argument;

bool is_fallible(const StoredNode& expression);
// For one node of a rule in the catalog, where types are not known.
bool is_fallible(const Node& node);

}  // namespace policy
