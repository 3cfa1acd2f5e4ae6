// Has the database clip long cells, so that a huge value never reaches this process.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/bind/bound_statement.h"
#include "server/database/execute/rows.h"

namespace database {

// How the database clips a column of a result.
enum class Clip { none, as_text, as_any_type };
using Clips = std::vector<Clip>;

Clip clip_for(std::string_view base_type, bool is_fixed_width);

// Whether SQL that clips as `done` serves columns that need `needed`.
bool covers(const Clips& done, const Clips& needed);

// The columns that may be long, as far as the statement itself tells. Nothing, unless their number is certain.
std::optional<Clips> expected_clips(const policy::BoundStatement& bound);

// How many characters each cell may have.
std::size_t longest_cell(const policy::Limits& limits, const Clips& clips);

// `cap` is SQL for the number of rows.
std::string capping_sql(const std::string& sql, const std::string& cap);

struct ClippingSql {
  std::string text;
  bool clips_above_limit = false;  // Its plan then starts with that step, and not with our LIMIT.
};

// Caps the rows too. Leaves each cell longer than it may be if it was, so that the reader sees where to mark a cut.
ClippingSql clipping_sql(const std::string& sql, const std::string& cap, const Clips& clips, const Rows::Format& format,
                         std::string_view encoding);

}  // namespace database
