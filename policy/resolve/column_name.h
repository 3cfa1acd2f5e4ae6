#pragma once

#include <string>

#include "policy/resolve/resolution.h"

namespace policy {

// The name that PostgreSQL gives an expression without AS; empty when it comes from columns that are not known.
// Subqueries in it must be resolved already.
std::string column_name(const Node& expression, const Resolution& resolution);

}  // namespace policy
