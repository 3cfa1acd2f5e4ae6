#include "server/agent/answer.h"

#include <fmt/core.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "server/agent/caveats.h"
#include "server/agent/offer.h"

namespace agent {
namespace {

constexpr std::size_t max_explanation_characters = 4000;

void write_origin(base::JsonWriter& members, const Outcome& outcome) {
  if (!outcome.sql.empty() && !outcome.reply_has_sql) members.key("sql").string(outcome.sql);
  if (!outcome.tool.empty()) members.key("query").string(outcome.tool).key("arguments").splice(outcome.arguments);
  if (!outcome.database.empty()) members.key("database").string(outcome.database);
}

std::string json_of(const Outcome& query) {
  base::JsonWriter json;
  write_origin(json.begin_object(query.reply.json()), query);
  if (query.is_replaced) json.key("replaced").boolean(true);
  json.key("caveats").begin_array();
  for (const Caveat& caveat : caveats_of(query)) json.string(caveat.message);
  return json.end_array().end_object().take();
}

}  // namespace

std::string Answer::explanation() const {
  std::vector<std::string> lines;
  if (declined == question_back.name) lines.emplace_back("The model asks this back. It is not from the data.");
  for (std::size_t i = 0; i < queries.size(); ++i) {
    if (queries[i].is_replaced) continue;
    const std::string place = queries[i].reply.rows() == outcome.reply.rows() ? "" : fmt::format(" in query {}", i + 1);
    for (const Caveat& caveat : caveats_of(queries[i])) {
      lines.push_back(
          fmt::format("{}{}: {}", base::trimmed("Warning " + std::string(caveat.code)), place, caveat.message));
    }
  }
  return lines.empty() ? words : words + "\n\n" + base::join(lines, "\n");
}

std::string Answer::json() const {
  base::JsonWriter json;
  json.begin_object(outcome.reply.json());
  if (!declined.empty()) json.key("declined").string(declined);
  json.key("explanation").string(explanation()).key("words").string(words);
  write_origin(json, outcome);
  json.key("queries").begin_array();
  for (const Outcome& query : queries) json.splice(json_of(query));
  return json.end_array().end_object().take();
}

Answer explained_answer(const Outcome& outcome, const std::string& words) {
  return {outcome, base::abbreviate(words, max_explanation_characters)};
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
