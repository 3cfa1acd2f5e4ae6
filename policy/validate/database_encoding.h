#pragma once

#include <string_view>

#include "policy/parse/parse_tree.h"

namespace policy {

// Our parser reads names as a UTF-8 database does. In another encoding, PostgreSQL cuts a long name elsewhere and may
// fold capitals beyond ASCII, so two names could be one to us and two to it. Throws INVALID_QUERY for such a name.
void require_same_names_in(std::string_view encoding, const ParseTree& tree);

}  // namespace policy
