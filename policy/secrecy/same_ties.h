// Whether a relation keeps to the tenant in the way that a part of another entry's `where` does.
#pragma once

#include <set>

#include "policy/secrecy/doubts.h"

namespace policy {

// The scans of `listed` at which the part holds, if it is `tenant_id = <the tenant>` or `order_id IN (SELECT id FROM
// <table> WHERE <the same again>)`. Any other shape may ask for more than the tenant, and has none.
std::set<std::size_t> scans_that_keep(const Node& part, const Listed& listed, const Listed& its_entry);

}  // namespace policy
