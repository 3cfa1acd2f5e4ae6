#include "server/agent/caveats.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"

namespace agent {
namespace {

// A warning's own message tells a model how to fix its SQL. This tells a person what it means for the answer.
std::string meaning_of(const base::Warning& warning, const database::Rows& rows) {
  static const std::map<std::string_view, const char*> meanings{
      {"ADVICE_INCOMPLETE", "the query was too intricate to be fully checked for mistakes."},
      {"CELL_CLIPPED", "long values were cut short."},
      {"FAN_OUT", "a join repeats rows, so a sum, count or average may be wrong."},
      {"GROUPS_OVERLAP", "one record can be in several of these groups, so they do not add up to the total."},
      {"INTEGER_DIVISION", "a ratio, share or average was cut to a whole number."},
      {"MIXED_UNITS", "amounts in different units, such as currencies, may have been combined."},
      {"NO_MATCH", "the query looks for a text that does not occur in the data; it may be spelled otherwise there."},
      {"NO_VISIBLE_ROWS", "the database's policies hide a whole table, so rows may be missing."},
      {"NULL_COMPARISON", "the query mishandles missing values, so rows may have been left out."},
      {"OUTER_JOIN_LOST",
       "records with nothing to match, such as customers without orders, are left out or miscounted."},
      {"PARTIAL_DAY", "the period ends as its last day begins, so most of that day is left out."},
      {"SEARCH_PATH", "a function behind a view may have acted otherwise than it usually does."},
      {"UNDECLARED_JOIN", "the query matches the ids of different things, so it may pair unrelated records."},
      {"UNKNOWN_VALUE", "the query looks for a value that its column does not hold."},
  };
  if (warning.code == "TRUNCATED") return fmt::format("there are more rows than these {}.", rows.count());
  const auto meaning = meanings.find(warning.code);
  return meaning == meanings.end() ? warning.message : meaning->second;
}

}  // namespace

std::vector<base::Warning> caveats_of(const Outcome& query) {
  std::vector<base::Warning> caveats;
  const database::Rows* rows = query.reply.rows();
  if (rows == nullptr) return caveats;
  for (const base::Warning& warning : query.reply.warnings()) {
    base::add_once(caveats, {warning.code, meaning_of(warning, *rows)});
  }
  if (query.rows_read < rows->count()) {
    const std::string read = query.rows_read == 1 ? "row" : fmt::format("{} rows", query.rows_read);
    caveats.push_back({"", fmt::format("the model read only the first {}.", read)});
  }
  return caveats;
}

}  // namespace agent
