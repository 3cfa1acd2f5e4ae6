// A result's values, for comparing what two queries say rather than how they are written.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/database/execute/rows.h"

namespace agent {

using Cell = std::optional<std::string>;  // Empty for NULL.
using Row = std::vector<Cell>;

struct Table {
  std::vector<Row> rows;
  std::vector<std::string> types;  // PostgreSQL's; none for rows that a person typed.
};

Table table_of(const database::Rows& rows);

// Whether some order of its columns gives `actual` the rows of `expected`. Numbers compare by value.
bool same_rows(const Table& expected, const Table& actual, bool in_order);

}  // namespace agent
