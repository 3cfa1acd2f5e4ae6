// What a view with rules looks like from outside: hidden columns are gone, and a masked one has the mask's type. All
// else that speaks of a view, from the resolver to describe_view, sees only these facts.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "policy/schema/facts.h"

namespace policy {

// A column of the view, spelled for the subquery that stands in its place.
std::string reference_to(const View& view, const ColumnFacts& column);

// The relations whose facts these views need: for one without rules, itself.
std::vector<const View*> relations_behind(const std::vector<const View*>& views);

// Asks PostgreSQL for the columns of a statement, without running it. Throws Error if it is refused.
using Describe = std::function<std::vector<ColumnFacts>(const CheckedSelect&)>;

// `database` must hold the relations behind the view. `describe` is called only for `sql` or a mask's expression.
ViewFacts govern(const View& view, const DatabaseFacts& database, const Describe& describe);

}  // namespace policy
