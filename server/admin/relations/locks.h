#pragma once

#include <set>

#include "server/admin/relations/relations.h"

namespace admin {

// The relations that another session has locked against reading, or waits to, as a migration does.
struct Locks {
  Names names;
  std::set<Id> unprintable;  // Those, and each whose definition or policy names one. Printing it would wait.
};

Locks read_locks(database::Connection& connection);

}  // namespace admin
