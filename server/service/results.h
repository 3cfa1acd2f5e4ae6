// The result and error objects, as compact JSON within the response limit.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/parse/parse_tree.h"
#include "server/service/reply.h"

namespace service {

// Drops rows from the end until the whole object fits. Its warnings are the advice, and then what the limits did to
// the rows. `select` is the statement, if the caller can change it; `sql` is its text, if we wrote it.
Result rows_result(database::Rows rows, const std::vector<base::Warning>& advice, const policy::Node* select = nullptr,
                   std::string_view sql = {});

// The object of a result with rows, but with only the first `count` of them.
std::string first_rows_of(const Result& result, std::size_t count);

std::string error_result(const base::Error& error);

// Each value as text, which for an array or JSON is its JSON; nothing for NULL.
using Cells = std::vector<std::optional<std::string>>;
std::vector<Cells> cells_of(const database::Rows& rows);

}  // namespace service
