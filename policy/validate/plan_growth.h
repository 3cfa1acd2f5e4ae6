#pragma once

#include "policy/resolve/resolution.h"

namespace policy {

// PostgreSQL copies a CTE to where it is read, a subquery's expression to where its column is used, and the left side
// of BETWEEN and IN for each comparison. Nested, a kilobyte of these fills the database's memory before any cost is
// known, and a cancel may go unheard. Throws INPUT_TOO_LARGE for a statement that could grow so.
void refuse_growing_plans(const Statement& statement, const Resolution& resolution);

}  // namespace policy
