// What a view with rules looks like from outside: hidden columns are gone, and a masked one has the mask's type. All
// else that speaks of a view, from the resolver to describe_view, sees only these facts.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "policy/validate/facts.h"

namespace policy {

class CheckedSelect;

// What the rewrite needs beyond those facts. Nothing here may reach a caller, but for `refusal`.
struct Governed {
  decltype(DatabaseFacts::views) relations;  // Those behind the view, as they are.
  std::vector<std::string> targets;          // For each of its columns, the SQL that selects it.
  std::string rules_sql;  // Rules::statement as validated; empty if it holds none of the administrator's SQL.
  std::vector<Extension> extensions;  // Whose types that SQL uses.
  bool needs_role_path = false;
  bool leaks_tenants = false;

  // If the rules do not fit the database, the view has no columns and is not served.
  std::optional<base::Error> refusal;
  std::string misfit;  // Why, for the administrator.
};

// A column of the view, spelled for the subquery that stands in its place.
std::string reference_to(const View& view, const ColumnFacts& column);

// The relations whose facts these views need: for one without rules, itself.
std::vector<const View*> relations_behind(const std::vector<const View*>& views);

// Asks PostgreSQL for the columns of a statement, without running it. Throws Error if it is refused.
using Describe = std::function<std::vector<ColumnFacts>(const CheckedSelect&)>;

// `database` must hold the relations behind the view. `describe` is called only for `sql` or a mask's expression.
ViewFacts govern(const View& view, const DatabaseFacts& database, const Describe& describe);

}  // namespace policy
