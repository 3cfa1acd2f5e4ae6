// Small readers of the parse tree. For what an expression means, see policy/bind.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "policy/catalog/names.h"
#include "policy/parse/parse_tree.h"

namespace policy {

using NameParts = std::vector<std::string>;

Name name_in(const Node& parts);
// Of a ColumnRef, such as orders.status. The second is SQL.
NameParts parts_of(const Node& column);
std::string spelling_of(const Node& column);

// Visits a node and all below it, parents first.
void for_each_node(const Node& root, const std::function<void(const Node&)>& visit);

// Likewise, but leaves out subqueries.
void for_each_own_node(const Node& root, const std::function<void(const Node&)>& visit);

// Whether it holds for the node or any below it.
bool has_node(const Node& root, const std::function<bool(const Node&)>& holds);

// Whether it has a column of one of these names, of any table.
bool names_column(const Node& root, const std::set<std::string>& names);

// The parts of a condition that must all hold.
std::vector<const Node*> conjuncts(const Node& condition);

// Looks through every cast.
const Node& under_casts(const Node& expression);

// Looks through casts that keep different values different.
const Node& without_casts(const Node& expression);

// Looks through lower, upper or trim.
const Node& under_respelling(const Node& expression);

// An A_Const as SQL; empty for a bit string.
std::string literal_in(const Node& constant);

// The operator of `a op b`; empty for any other node.
std::string_view operator_of(const Node& node);
bool is_arithmetic(const Node& node);
// That which compares the same with its operands swapped.
std::string_view mirrored(std::string_view symbol);

// Whether two expressions are written alike, apart from their places in the text.
bool are_alike(const Node& a, const Node& b);

// Whether it is *, t.* or (row).*, and so stands for any number of columns.
bool ends_in_star(const Node& node);

// Whether this is a call of a built-in aggregate, with or without OVER.
bool is_aggregate_call(const Node& node);

}  // namespace policy
