#include "server/agent/answer.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"

namespace agent {
namespace {

using base::Json;

constexpr std::size_t max_excerpt_bytes = 16384;
constexpr std::size_t max_explanation_characters = 4000;

std::size_t rows_in_excerpt(const Json& rows) {
  std::size_t count = 0;
  std::size_t bytes = 0;
  while (count < rows.size() && (count == 0 || bytes + base::compact(rows[count]).size() <= max_excerpt_bytes)) {
    bytes += base::compact(rows[count++]).size();
  }
  return count;
}

// A warning's own message tells a model how to mend its SQL. This tells a person what it means for the answer.
std::string meaning_of(const Json& warning, const Json& result) {
  const std::string code = warning["code"];
  if (code == "TRUNCATED") return fmt::format("there are more rows than these {}.", result["rows"].size());
  if (code == "CELL_CLIPPED") return "long values were cut short.";
  if (code == "FAN_OUT") return "a join repeats rows, so a sum, count or average may be wrong.";
  if (code == "ADVICE_INCOMPLETE") return "the query was too intricate to be fully checked for mistakes.";
  if (code == "UNKNOWN_VALUE") return "the query looks for a value that its column does not hold.";
  if (code == "UNDECLARED_JOIN") return "the query joins views in a way that the catalog does not declare.";
  return warning["message"];
}

std::string caveats_of(const Json& result) {
  std::vector<std::string> caveats;
  for (const Json& warning : result.value("warnings", Json::array())) {
    base::add_once(caveats,
                   fmt::format("Warning {}: {}", warning["code"].get<std::string>(), meaning_of(warning, result)));
  }
  if (const std::size_t seen = rows_in_excerpt(result["rows"]); seen < result["rows"].size()) {
    caveats.push_back(fmt::format("Warning: the model read only the first {} rows.", seen));
  }
  return base::join(caveats, "\n");
}

service::Reply answer_of(Json result, const Outcome& outcome, const std::string& explanation) {
  result["explanation"] = explanation;
  base::set_unless_empty(result, "sql", outcome.sql);
  if (!outcome.named_query.empty()) {
    result["query"] = outcome.named_query;
    result["arguments"] = outcome.arguments;
  }
  service::Reply answer = outcome.reply;
  answer.json = base::compact(result);
  return answer;
}

}  // namespace

std::string excerpt_for_model(const std::string& result) {
  if (result.size() <= max_excerpt_bytes) return result;
  Json excerpt = Json::parse(result);
  if (!excerpt.contains("rows")) return result;
  auto& rows = excerpt["rows"].get_ref<Json::array_t&>();
  const std::size_t count = rows_in_excerpt(excerpt["rows"]);
  if (count == rows.size()) return result;
  rows.resize(count);
  excerpt["note"] = fmt::format("You see only the first {} rows; the user gets them all. Count and sum in SQL.", count);
  return base::compact(excerpt);
}

service::Reply explained_answer(const Outcome& outcome, const std::string& words) {
  Json result = Json::parse(outcome.reply.json);
  std::string explanation = base::abbreviate(words, max_explanation_characters);
  if (const std::string caveats = caveats_of(result); !caveats.empty()) explanation += "\n\n" + caveats;
  return answer_of(std::move(result), outcome, explanation);
}

service::Reply failed_answer(const Outcome& outcome) {
  Json error = Json::parse(outcome.reply.json);
  const std::string message = error["message"];
  return answer_of(std::move(error), outcome, "There is no answer. " + message);
}

service::Reply declined_answer(const service::Reply& refusal, std::string_view reason, const std::string& words) {
  if (refusal.error == base::Code::audit_unavailable) return failed_answer({refusal});
  Json error = Json::parse(refusal.json);
  error["declined"] = reason;
  const std::string explanation = words.empty() ? error["message"].get<std::string>() : words;
  return answer_of(std::move(error), {refusal}, base::abbreviate(explanation, max_explanation_characters));
}

}  // namespace agent
