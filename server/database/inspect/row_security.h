#pragma once

#include <string>
#include <vector>

#include "server/database/connection/transaction.h"

namespace database {

// One way in which reading a relation skips the row-level security of a table behind it. Names are spelled for SQL.
struct RowSecurityGap {
  enum class Cause {
    owner_rights,      // `through` is a view that runs as an owner who is exempt.
    own_rights,        // The role itself is exempt, as the table's owner or otherwise.
    stored_rows,       // A materialized view keeps the rows.
    inheritance,       // `through` is a parent or partition without the table's policies.
    definer_function,  // `through` is a view that takes rows from `table`, a SECURITY DEFINER function.
  };

  std::string relation_id;
  Cause cause;
  std::string table;
  std::string through;
};

// A row for each gap behind the relations that `seed` lists by subject and id.
std::string select_row_security_gaps_of(std::string_view seed);

// Looks behind each of these relations, to any depth.
std::vector<RowSecurityGap> find_row_security_gaps(Transaction& transaction,
                                                   const std::vector<std::string>& relation_ids);

}  // namespace database
