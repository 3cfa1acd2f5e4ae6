#include "server/agent/answer.h"

#include <fmt/core.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "server/service/results.h"

namespace agent {
namespace {

constexpr std::size_t max_excerpt_bytes = 16384;
constexpr std::size_t max_explanation_characters = 4000;

// At least one, if there is any.
std::size_t rows_in_excerpt(const database::Rows& rows) {
  std::size_t count = std::min<std::size_t>(rows.count(), 1);
  while (count < rows.count() && rows.bytes_of_first(count + 1) <= max_excerpt_bytes) ++count;
  return count;
}

// A warning's own message tells a model how to fix its SQL. This tells a person what it means for the answer.
std::string meaning_of(const base::Warning& warning, const database::Rows& rows) {
  const std::string& code = warning.code;
  if (code == "TRUNCATED") return fmt::format("there are more rows than these {}.", rows.count());
  if (code == "CELL_CLIPPED") return "long values were cut short.";
  if (code == "FAN_OUT") return "a join repeats rows, so a sum, count or average may be wrong.";
  if (code == "ADVICE_INCOMPLETE") return "the query was too intricate to be fully checked for mistakes.";
  if (code == "UNKNOWN_VALUE") return "the query looks for a value that its column does not hold.";
  if (code == "UNDECLARED_JOIN") return "the query joins views in a way that the catalog does not declare.";
  if (code == "NO_VISIBLE_ROWS") return "the database's policies hide a whole table, so rows may be missing.";
  if (code == "SEARCH_PATH") return "a function behind a view may have acted otherwise than it usually does.";
  return warning.message;
}

std::string caveats_of(const service::Result& result) {
  std::vector<std::string> caveats;
  for (const base::Warning& warning : result.warnings) {
    base::add_once(caveats, fmt::format("Warning {}: {}", warning.code, meaning_of(warning, *result.rows)));
  }
  if (const std::size_t seen = rows_in_excerpt(*result.rows); seen < result.rows->count()) {
    caveats.push_back(fmt::format("Warning: the model read only the first {} rows.", seen));
  }
  return base::join(caveats, "\n");
}

}  // namespace

std::string Answer::json() const {
  base::JsonWriter more;
  more.begin_object();
  if (!declined.empty()) more.key("declined").string(declined);
  more.key("explanation").string(explanation);
  if (!outcome.sql.empty()) more.key("sql").string(outcome.sql);
  if (!outcome.named_query.empty())
    more.key("query").string(outcome.named_query).key("arguments").splice(outcome.arguments);
  if (!outcome.database.empty()) more.key("database").string(outcome.database);
  return service::merged(outcome.reply.json(), more.end_object().take());
}

std::string excerpt_for_model(const service::Reply& reply) {
  const std::size_t count = reply.rows() != nullptr ? rows_in_excerpt(*reply.rows()) : 0;
  if (reply.rows() == nullptr || count == reply.rows()->count()) return reply.json();
  return service::merged(
      first_rows_of(*reply.result(), count),
      fmt::format(R"({{"note":"You see only the first {} rows; the user gets them all. Count and sum in SQL."}})",
                  count));
}

Answer explained_answer(const Outcome& outcome, const std::string& words) {
  std::string explanation = base::abbreviate(words, max_explanation_characters);
  if (const std::string caveats = caveats_of(*outcome.reply.result()); !caveats.empty())
    explanation += "\n\n" + caveats;
  return {outcome, std::move(explanation)};
}

Answer failed_answer(const Outcome& outcome) {
  return {outcome, "There is no answer. " + outcome.reply.refusal()->error.message};
}

Answer declined_answer(const service::Reply& refusal, std::string_view reason, const std::string& words) {
  if (refusal.error() == base::Code::audit_unavailable) return failed_answer({refusal});
  const std::string& explanation = words.empty() ? refusal.refusal()->error.message : words;
  return {{refusal}, base::abbreviate(explanation, max_explanation_characters), std::string(reason)};
}

}  // namespace agent
