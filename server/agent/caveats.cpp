#include "server/agent/caveats.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"

namespace agent {
namespace {

// A warning's own message tells a model how to fix its SQL. This tells a person what it means for the answer.
std::string meaning_of(const base::Warning& warning, const database::Rows& rows) {
  static const std::map<base::WarningCode, const char*> meanings{
      {base::WarningCode::advice_incomplete, "the query was too intricate to be fully checked for mistakes."},
      {base::WarningCode::cell_clipped, "long values were cut short."},
      {base::WarningCode::fan_out, "a join repeats rows, so a sum, count or average may be wrong."},
      {base::WarningCode::groups_overlap,
       "one record can be in several of these groups, so they do not add up to the total."},
      {base::WarningCode::integer_division, "a ratio, share or average was cut to a whole number."},
      {base::WarningCode::mixed_units, "amounts in different units, such as currencies, may have been combined."},
      {base::WarningCode::no_match,
       "the query looks for a text that does not occur in the data; it may be spelled otherwise there."},
      {base::WarningCode::no_visible_rows, "the database's policies hide a whole table, so rows may be missing."},
      {base::WarningCode::null_comparison, "the query mishandles missing values, so rows may have been left out."},
      {base::WarningCode::outer_join_lost,
       "records with nothing to match, such as customers without orders, are left out or miscounted."},
      {base::WarningCode::partial_day, "the period ends as its last day begins, so most of that day is left out."},
      {base::WarningCode::search_path, "a function behind a view may have acted otherwise than it usually does."},
      {base::WarningCode::undeclared_join,
       "the query matches the ids of different things, so it may pair unrelated records."},
      {base::WarningCode::unknown_value, "the query looks for a value that its column does not hold."},
  };
  if (warning.code == base::WarningCode::truncated)
    return fmt::format("there are more rows than these {}.", rows.count());
  const auto meaning = meanings.find(warning.code);
  return meaning == meanings.end() ? warning.message : meaning->second;
}

}  // namespace

std::vector<Caveat> caveats_of(const Outcome& query) {
  std::vector<Caveat> caveats;
  const database::Rows* rows = query.reply.rows();
  if (rows == nullptr) return caveats;
  for (const base::Warning& warning : query.reply.warnings()) {
    base::add_once(caveats, {name_of(warning.code), meaning_of(warning, *rows)});
  }
  if (query.rows_read < rows->count()) {
    const std::string read = query.rows_read == 1 ? "row" : fmt::format("{} rows", query.rows_read);
    caveats.push_back({"", fmt::format("the model read only the first {}.", read)});
  }
  return caveats;
}

}  // namespace agent
