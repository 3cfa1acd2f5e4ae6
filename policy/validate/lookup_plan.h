// Makes each name in a statement mean just the object that was allowed.
//
// Relations, types and functions get their schema written in front. An operator cannot, since OPERATOR(schema.+)
// loses its precedence, and neither can a function that an extension overloads, such as max(citext). Those are found
// on the search path, which holds pg_catalog and only the schemas that this statement needs. If such a schema also
// holds a user's overload of the name, the statement is refused.
#pragma once

#include <string>
#include <vector>

#include "policy/parse/spliced_sql.h"
#include "policy/resolve/resolution.h"

namespace policy {

struct LookupPlan {
  std::vector<Edit> insertions;
  std::vector<std::string> schemas;  // Those between pg_catalog and pg_temp.
  std::string search_path;
};

// `first_schemas` go on the path whether the statement itself needs them or not.
// Throws FUNCTION_NOT_ALLOWED, or PERMISSION_DENIED when the role cannot use an extension's schema.
LookupPlan plan_lookups(const Statement& statement, const Resolution& resolution, const Catalog& catalog,
                        const DatabaseFacts& database, std::vector<std::string> first_schemas = {});

// With pg_catalog before them, and pg_temp after.
std::string search_path_of(const std::vector<std::string>& schemas);

// Whether the statement, its views or their policies call a function that needs the role's own search path.
bool calls_pathless_function(const Statement& statement, const DatabaseFacts& database);
bool views_call_pathless_function(const Statement& statement, const DatabaseFacts& database);

// Whether DatabaseFacts::outside must be loaded for a statement on these views.
bool needs_outside_facts(const Catalog& catalog, const DatabaseFacts& database);

}  // namespace policy
