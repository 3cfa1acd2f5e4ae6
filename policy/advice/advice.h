// Warnings of a wrong answer. They are a function of the bound statement and the catalog, never refuse a query, and
// are left out where the catalog says too little to know.
#pragma once

#include <vector>

#include "base/error.h"
#include "policy/bind/bound_statement.h"

namespace policy {

// For a statement that PostgreSQL has accepted. It throws nothing: if it cannot finish, a warning says so.
std::vector<base::Warning> advise(const BoundStatement& bound, const Deadline& deadline = {});

// For one that found nothing: what is too doubtful to say of a result with rows.
std::vector<base::Warning> advise_on_no_rows(const BoundStatement& bound, const Deadline& deadline = {});

// For one in which PostgreSQL could not read a literal: which listed value may have been meant. Empty if none.
std::string hint_on_values(const BoundStatement& bound, const Deadline& deadline);

// Outputs on which no two rows agree, by the same reasoning; none unless the catalog's keys prove it.
std::vector<std::size_t> proven_key(const BoundStatement& bound);

}  // namespace policy
