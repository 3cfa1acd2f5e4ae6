// What lies behind a view, a function or an operator, as the role meets it.
#pragma once

#include <string>
#include <vector>

#include "server/database/connection/transaction.h"

namespace database {

struct DatabaseObject {
  std::string catalog;  // pg_class, pg_proc or pg_operator.
  std::string id;
};

struct Dependencies {
  bool has_closed_table = false;
  std::vector<std::string> pathless_functions;
};

// One for each object. Follows views, policies, operators and SQL-standard function bodies to any depth.
std::vector<Dependencies> read_dependencies(Transaction& transaction, const std::vector<DatabaseObject>& objects);

// The schemas that the role searches in a session of its own, but for pg_catalog and pg_temp.
std::vector<std::string> read_role_path(Transaction& transaction);

}  // namespace database
