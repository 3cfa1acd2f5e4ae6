// Has the database clip long cells, so that a huge value never reaches this process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/validate/resolution.h"

namespace database {

// For each column of a result, whether the database clips it.
using Clips = std::vector<bool>;

// The columns that may be long, as far as the statement itself tells. Nothing, unless their number is certain.
std::optional<Clips> foreseen_clips(const policy::Resolution& resolution);

// How many characters each cell may have, when so many columns may be long.
std::size_t longest_cell(const policy::Limits& limits, std::size_t long_columns);

// Leaves each cell longer than `longest_cell` if it was, so that the reader sees where to mark a cut.
std::string clipping_sql(const std::string& sql, const Clips& clips, std::size_t longest_cell,
                         std::string_view encoding);

}  // namespace database
