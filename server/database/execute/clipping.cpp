#include "server/database/execute/clipping.h"

#include <fmt/core.h>

#include <algorithm>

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

// Only a view's column that is passed on as it is has a type that is known.
bool is_fixed_width(const policy::Resolution& resolution, const policy::Query& query, std::size_t position) {
  if (query.left != nullptr || query.has_unknown_outputs || position >= query.outputs.size()) return false;
  const policy::Output& output = query.outputs[position];
  const policy::Column* column =
      output.expression != nullptr ? resolution.column_of(*output.expression) : output.column;
  if (column == nullptr) return false;
  if (column->facts != nullptr) return column->facts->is_fixed_width;
  return column->source->query != nullptr && is_fixed_width(resolution, *column->source->query, column->position);
}

}  // namespace

std::optional<Clips> foreseen_clips(const policy::Resolution& resolution) {
  const policy::Query& root = resolution.root();
  if (root.has_unknown_outputs) return std::nullopt;
  Clips clips(root.outputs.size());
  for (std::size_t i = 0; i < clips.size(); ++i) clips[i] = !is_fixed_width(resolution, root, i);
  return clips;
}

std::size_t longest_cell(const policy::Limits& limits, std::size_t long_columns) {
  const std::size_t share_of_row =
      std::max(max_row_chars, limits.response_bytes) / std::max<std::size_t>(long_columns, 1);
  return std::min(limits.max_cell_chars, share_of_row);
}

// IS NOT NULL would be false of a row with a null in it. This form looks up no operator either.
std::string clipping_sql(const std::string& sql, const Clips& clips, std::size_t longest_cell,
                         std::string_view encoding) {
  if (std::ranges::count(clips, true) == 0) return sql;
  std::string cells;
  std::string names;
  for (std::size_t i = 0; i < clips.size(); ++i) {
    const char* comma = i > 0 ? ", " : "";
    names += fmt::format("{}c{}", comma, i);
    cells += clips[i] ? fmt::format("{}CASE WHEN c{} IS DISTINCT FROM NULL THEN {} END", comma, i,
                                    start_of(i, std::max(longest_cell, shortest_clip) + 1, encoding))
                      : fmt::format("{}c{}", comma, i);
  }
  return fmt::format("SELECT {} FROM ({}) q({})", cells, sql, names);
}

}  // namespace database
