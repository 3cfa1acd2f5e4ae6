// The result and error objects, as compact JSON within the response limit.
#pragma once

#include <string>
#include <vector>

#include "base/error.h"
#include "policy/parse/parse_tree.h"
#include "server/database/execute/rows.h"

namespace service {

// The advice, and then what the limits did to the rows. `select` is the statement, if the caller can change it.
std::vector<base::Warning> warnings_of(const database::Rows& rows, std::vector<base::Warning> advice,
                                       const policy::Node* select = nullptr);

// Drops rows from the end until the whole object fits.
std::string rows_result(database::Rows& rows, const std::vector<base::Warning>& advice,
                        const policy::Node* select = nullptr);

std::string error_result(const base::Error& error);

}  // namespace service
