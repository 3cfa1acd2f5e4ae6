// The queries for a view's dependencies and for its gaps in row-level security are slow to plan, and of most views they
// find nothing. A brief reading asks a quicker question in their place.
#pragma once

#include <string>
#include <string_view>

namespace database {

// `seed` lists relations by subject, class, id, relkind and reloptions. Gives the subject of each that is not plain.
// Of a plain one, select_dependencies_of and select_row_security_gaps_of give no row.
std::string select_not_plain_of(std::string_view seed);

}  // namespace database
