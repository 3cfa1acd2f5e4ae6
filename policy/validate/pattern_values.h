// LIKE fails on a pattern that ends in its escape character, but only for a row that has matched so far. That can be a
// row which a named query or an action's preview leaves out, so the error would spell its value.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/resolve/statement.h"

namespace policy {

// Throws INVALID_ARGUMENT for such a value of any parameter, if the statement has a LIKE.
void refuse_unfinished_patterns(const Statement& statement, const std::vector<Parameter>& parameters,
                                const std::vector<std::optional<std::string>>& values);

}  // namespace policy
