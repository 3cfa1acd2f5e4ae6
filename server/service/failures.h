// Better words for what PostgreSQL refuses in a checked statement.
#pragma once

#include "policy/rewrite/checked_select.h"
#include "server/database/connection/failure.h"
#include "server/database/execute/guarded_select.h"
#include "server/database/inspect/schema_cache.h"

namespace service {

// When PostgreSQL cannot read a value: throws INVALID_ARGUMENT for an argument, or adds to the failure which of an
// enum's values was meant.
void blame_the_value(database::SqlFailure& failure, const std::vector<policy::Parameter>& parameters,
                     const policy::CheckedSelect& checked, const policy::Deadline& deadline);

// PostgreSQL advises a cast when it finds no operator or function, even if the right one is merely off our search
// path. Then this throws FUNCTION_NOT_ALLOWED. It finds out by parsing the statement again, and never runs it.
void blame_the_allowlist(const database::SqlFailure& failure, const policy::Statement& statement,
                         const policy::CheckedSelect& checked, const database::Bindings& bindings,
                         database::SchemaCache& facts, database::Connection& connection,
                         database::Transaction::Guards guards);

// A statement that is too slow or too costly is not told to filter on a key, if it does.
void suit_the_hint(base::Error& error, const policy::CheckedSelect& checked);

}  // namespace service
