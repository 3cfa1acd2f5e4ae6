// A query that groups by a table's primary key may select its other columns. A subquery has no primary key, so those
// columns are added to GROUP BY, which leaves the groups as they are.
#pragma once

#include "policy/rewrite/mentions.h"

namespace policy {

void keep_grouping_by_keys(const Original& original, const Mentions& mentions, Edits& edits);

}  // namespace policy
