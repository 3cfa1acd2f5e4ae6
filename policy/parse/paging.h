#pragma once

#include <cstddef>
#include <string>

#include "policy/parse/parse_tree.h"

namespace policy {

// How to change a SELECT so that it gives the rows after its first `rows_read`, as in "OFFSET 600".
std::string next_page_of(const Node& select, std::size_t rows_read);

}  // namespace policy
