// What lies behind a view, a function or an operator, as the role meets it.
#pragma once

#include <string>
#include <string_view>

namespace database {

// Follows views, policies, operators and SQL-standard function bodies to any depth, from the objects that `seed` lists
// by subject, class and id. A row has the subject and a `function` that lacks a search path of its own. Where that is
// NULL, the subject reads a table of which row-level security lets the role see no row.
std::string select_dependencies_of(std::string_view seed);

}  // namespace database
