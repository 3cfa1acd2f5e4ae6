// Estimates count the rows that a tenant's policy or a view's filter removes, so a caller gets them only roughly.
#pragma once

#include <vector>

#include "policy/catalog/catalog.h"

namespace database {

bool estimates_betray(const policy::Catalog& catalog, const std::vector<const policy::View*>& views);

// To one significant digit. It stays on its side of max_cost.
double rough_cost(double cost, const policy::Catalog& catalog);

// The cost of a statement on these views, as its caller may know it: whole, or else rough.
double shown_cost(double cost, const policy::Catalog& catalog, const std::vector<const policy::View*>& views);

}  // namespace database
