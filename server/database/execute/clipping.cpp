#include "server/database/execute/clipping.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "policy/bind/types.h"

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

// Only a view's column that is passed on as it is has a type whose width is known.
Clip expected_clip(const policy::Expr& output) {
  const policy::DataType* type = output.origin ? output.origin.column->type.get() : nullptr;
  return type != nullptr && output.type == policy::type_named(type->base_name)
             ? clip_for(type->base_name, type->is_fixed_width)
             : Clip::as_any_type;
}

std::size_t count_clipped(const Clips& clips) {
  return clips.size() - static_cast<std::size_t>(std::ranges::count(clips, Clip::none));
}

// SELECT from `sql`, with clipped(i) in place of each column that is clipped. The line break ends a final comment.
template <class Clipped>
std::string select_clipped(const std::string& sql, const Clips& clips, const Clipped& clipped) {
  std::vector<std::string> cells;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < clips.size(); ++i) {
    names.push_back(fmt::format("c{}", i));
    cells.push_back(clips[i] == Clip::none ? names.back() : clipped(i));
  }
  return fmt::format("SELECT {} FROM ({}\n) q({})", base::join(cells), sql, base::join(names));
}

}  // namespace

Clip clip_for(std::string_view base_type, bool is_fixed_width) {
  if (is_fixed_width) return Clip::none;
  return base::is_any_of(base_type, {"text", "character varying"}) ? Clip::as_text : Clip::as_any_type;
}

bool covers(const Clips& done, const Clips& needed) {
  return std::ranges::equal(done, needed, [](Clip is, Clip wanted) { return is == Clip::as_any_type || is == wanted; });
}

std::optional<Clips> expected_clips(const policy::BoundStatement& bound) {
  const policy::Query& root = bound.resolution().root();
  if (root.has_unknown_outputs) return std::nullopt;
  Clips clips(root.outputs.size());
  for (std::size_t i = 0; i < clips.size(); ++i) clips[i] = expected_clip(bound.output(root, i));
  return clips;
}

std::size_t longest_cell(const policy::Limits& limits, const Clips& clips) {
  const std::size_t share_of_row =
      std::max(max_row_chars, limits.response_bytes) / std::max<std::size_t>(count_clipped(clips), 1);
  return std::min(limits.max_cell_chars, share_of_row);
}

std::string capping_sql(const std::string& sql, const std::string& cap) {
  return fmt::format("SELECT * FROM ({}\n) q LIMIT {}", sql, cap);
}

ClippingSql clipping_sql(const std::string& sql, const std::string& cap, const Clips& clips, const Rows::Format& format,
                         std::string_view encoding) {
  if (count_clipped(clips) == 0) return {capping_sql(sql, cap)};
  const std::size_t characters = std::max(format.max_cell_chars, shortest_clip) + 1;
  // This names each column once, so it computes none twice even if PostgreSQL flattens it, and is quicker to plan.
  // textcat fetches the whole value: PostgreSQL 15.16 can fail on a slice of stored text that is not ASCII.
  if (encoding != "SQL_ASCII" && !base::contains(clips, Clip::as_any_type)) {
    const auto clipped = [&](std::size_t i) {
      return fmt::format("pg_catalog.left(pg_catalog.textcat(c{}, ''), {})", i, characters);
    };
    return {fmt::format("{} LIMIT {}", select_clipped(sql, clips, clipped), cap)};
  }
  // IS NOT NULL would be false of a row with a null in it. This form looks up no operator either.
  const auto clipped = [&](std::size_t i) {
    return fmt::format("CASE WHEN c{} IS DISTINCT FROM NULL THEN {} END", i, start_of(i, characters, encoding));
  };
  return {select_clipped(capping_sql(sql, cap), clips, clipped), true};
}

}  // namespace database
