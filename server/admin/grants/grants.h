#pragma once

#include <string>

#include "policy/catalog/catalog.h"
#include "server/admin/grants/script.h"
#include "server/database/connection/connection.h"

namespace admin {

// SQL that creates the role if need be, and lets it read just this catalog. It can be applied twice.
// Throws std::runtime_error when a listed view is missing.
GrantScript grants_for(database::Connection& connection, const policy::Catalog& catalog, const std::string& role_name);

// The same for the role that applies actions, with their ledger. It takes their functions from the role that reads.
GrantScript action_grants_for(database::Connection& connection, const policy::Catalog& catalog,
                              const std::string& role_name, const std::string& reader_name);

// The statements that give a role its timeouts. `role` is spelled for SQL.
std::string set_statement_timeout(const policy::Catalog& catalog, const std::string& role);
std::string set_temp_file_limit(const std::string& role);
std::string set_idle_timeout(const policy::Catalog& catalog, const std::string& role);

}  // namespace admin
