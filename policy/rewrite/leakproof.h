// Row-level security is no full barrier. PostgreSQL runs a condition that it takes for leakproof before the policy,
// and takes `CASE WHEN salary = 1 THEN (SELECT 1 / floor(random())) END = 0` for one. It also plans by statistics of
// all rows. So a table with policies is read behind our own barrier too, unless the statement has no condition but
// comparisons that the server can write in their place.
//
// That is decided from the text and the columns' types alone, and in a statement so flat that no name can mean anything
// but a listed view's column. It trusts nothing of the resolver.
#pragma once

#include "policy/rewrite/comparison.h"

namespace policy {

// A comparison that must be written anew where it stands.
struct Replacement {
  Comparison comparison;
  const ColumnFacts* column;
  Constants constants;
};

// Nothing if the statement needs the barrier.
std::optional<std::vector<Replacement>> replacements_that_make_leakproof(const Original& original);

}  // namespace policy
