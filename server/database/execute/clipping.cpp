#include "server/database/execute/clipping.h"

#include <fmt/core.h>

#include <algorithm>

#include "policy/advice/origins.h"
#include "policy/parse/expressions.h"

namespace database {
namespace {

// One row is held whole while it is read, so a very wide one has its cells clipped shorter.
constexpr std::size_t max_row_chars = 2 << 20;

// Longer than any fixed-width value's text, so that clipping such a column does no harm.
constexpr std::size_t shortest_clip = 1024;

// concat gives a value's own text form, which a cast does not for char(n) or inet.
std::string start_of(std::size_t column, std::size_t characters, std::string_view encoding) {
  if (encoding != "SQL_ASCII") return fmt::format("pg_catalog.left(pg_catalog.concat(c{}), {})", column, characters);
  // There, left counts bytes. So take enough, and drop the last character: our own dot, or one that may be cut in two.
  return fmt::format(
      R"(pg_catalog.regexp_replace(pg_catalog.left(pg_catalog.concat(c{}, '.'), {}), '[^\x80-\xBF][\x80-\xBF]*$', ''))",
      column, 4 * (characters + 1));
}

}  // namespace

std::optional<Clips> foreseen_clips(const policy::Resolution& resolution) {
  const policy::Query& root = resolution.root();
  const policy::Node& targets = (*root.node)["targetList"];
  if (!targets ||
      std::ranges::any_of(targets, [](const policy::Node& target) { return ends_in_star(target["val"]); })) {
    return std::nullopt;
  }
  policy::Origins origins(resolution);
  Clips clips;
  for (const policy::Node& target : targets) {
    const policy::Origin origin = origins.of(resolution.column_of(target["val"]));
    clips.push_back(!origin || !origin.column->is_fixed_width);
  }
  return clips;
}

std::size_t longest_cell(const policy::Limits& limits, std::size_t long_columns) {
  const std::size_t share_of_row =
      std::max(max_row_chars, limits.response_bytes) / std::max<std::size_t>(long_columns, 1);
  return std::min(limits.max_cell_chars, share_of_row);
}

// IS NULL would be true of a row of nulls.
std::string clipping_sql(const std::string& sql, const Clips& clips, std::size_t longest_cell,
                         std::string_view encoding) {
  if (std::ranges::count(clips, true) == 0) return sql;
  std::string cells;
  std::string names;
  for (std::size_t i = 0; i < clips.size(); ++i) {
    const char* comma = i > 0 ? ", " : "";
    names += fmt::format("{}c{}", comma, i);
    cells += clips[i] ? fmt::format("{}CASE WHEN pg_catalog.int4eq(pg_catalog.num_nulls(c{}), 0) THEN {} END", comma, i,
                                    start_of(i, std::max(longest_cell, shortest_clip) + 1, encoding))
                      : fmt::format("{}c{}", comma, i);
  }
  return fmt::format("SELECT {} FROM ({}) q({})", cells, sql, names);
}

}  // namespace database
