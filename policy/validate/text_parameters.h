// A parameter of the type text makes `email = $1` compare a citext column as text, and fails beside an enum. A literal
// takes the type of what it is compared with. So each such use becomes a further parameter, which has no type.
#pragma once

#include <vector>

#include "policy/bind/bound_statement.h"
#include "policy/parse/spliced_sql.h"

namespace policy {

struct UntypedCopies {
  std::vector<Edit> insertions;
  std::vector<std::size_t> originals;  // For each further parameter, the index of the one whose value it takes.
};

UntypedCopies untype_compared_text(const Statement& statement, const BoundStatement& bound,
                                   const std::vector<Parameter>& parameters);

}  // namespace policy
