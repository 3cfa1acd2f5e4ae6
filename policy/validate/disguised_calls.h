// PostgreSQL reads x.f, and (x).f, as the call f(x) whenever x has no column f. The resolver refuses those that it
// takes for calls. This guard makes its mistakes harmless, and so shares none of its logic and trusts none of its
// results.
//
// It looks only at a name that could reach a function or a cast that is not allowed. It does not work out which FROM
// item x is: every item that x could be must plainly have the column.
#pragma once

#include <string>
#include <vector>

#include "policy/resolve/deadline.h"
#include "policy/resolve/statement.h"
#include "policy/schema/facts.h"

namespace policy {

// Whether it has an x.f at all. If not, the guard has no use for DatabaseFacts::builtin_callables.
bool has_dotted_name(const Node& node);

// `path` has the schemas that follow pg_catalog on the statement's search path. Throws INVALID_QUERY.
//
// What is known of a view may be out of date. So this returns a SELECT that parses only if the views have the columns
// that were counted on, or nothing if none was. Parsing it also locks them for the rest of the transaction.
std::string refuse_disguised_calls(const Statement& statement, const Catalog& catalog, const DatabaseFacts& database,
                                   const std::vector<std::string>& path, const Deadline& deadline);

}  // namespace policy
