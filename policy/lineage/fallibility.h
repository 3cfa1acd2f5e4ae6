// Whether an expression of the administrator's can fail on data that a table may well hold. A function or an operator
// can, unless it is known not to. An overflow does not count, nor a user's own function of a column or for the tenant.
// What names no column counts too: PostgreSQL evaluates it only once a row gets that far.
#pragma once

#include "policy/lineage/node_tree.h"
#include "policy/parse/parse_tree.h"

namespace policy {

class Tracer;

bool is_partial_operator(const StoredNode& operation);
// As a cast from text does, or an array of arrays.
bool checks_its_input(const StoredNode& node);

bool is_fallible(const StoredNode& expression, const Tracer& tracer);
// For one node of a rule in the catalog, where types are not known.
bool is_fallible(const Node& node);

}  // namespace policy
