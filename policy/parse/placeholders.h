#pragma once

#include <string>
#include <vector>

namespace policy {

// The SQL with $1, $2, … replaced by these expressions. What only looks like one, in a string or a comment, stays.
std::string with_placeholders_replaced(const std::string& sql, const std::vector<std::string>& expressions);

}  // namespace policy
