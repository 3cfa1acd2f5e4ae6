// What a statement itself reads, so that the rest of its plan can be left out.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <set>
#include <string>
#include <vector>

#include "policy/resolve/statement.h"

namespace service {

struct Sources {
  using Table = std::pair<std::string, std::string>;  // Its schema and name.

  explicit Sources(const policy::Statement& statement);

  std::vector<const policy::View*> views;
  std::map<const policy::View*, std::size_t> times_named;
  std::size_t others = 0;  // Functions in FROM, mentions of a CTE, VALUES, and each SELECT without FROM.
  // The views that rest on each table. Any other is read only by a policy, a rule of the catalog or a function.
  std::map<Table, std::vector<const policy::View*>> views_of;

  // Of a node of EXPLAIN (FORMAT JSON, VERBOSE). Null unless it scans a table on which a view rests.
  const std::vector<const policy::View*>* views_scanned_by(const nlohmann::json& node) const;
};

// The nodes that give rows which the statement did not ask for: scans of other tables, and what a policy, a filter or
// a mask adds to the statement's own sources. A plan does not say whose a node is, so those nearest its top are kept.
std::set<const nlohmann::json*> foreign_nodes(const nlohmann::json& top, const Sources& sources);

}  // namespace service
