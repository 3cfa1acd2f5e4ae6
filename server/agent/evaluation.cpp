#include "server/agent/evaluation.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/json_reader.h"
#include "base/text.h"
#include "policy/parse/parse_tree.h"
#include "server/agent/agent.h"

namespace agent {
namespace {

using base::Code;
using base::text_at;
using nlohmann::json;

struct Reference {
  Verdict verdict;
  Table table;
  bool is_ordered = false;
};

// Why a reply has no rows to compare; empty if it has.
std::string flaw_of(const service::Reply& reply) {
  if (const service::Refusal* refusal = reply.refusal()) {
    return fmt::format("failed with {}: {}", name_of(refusal->error.code), refusal->error.message);
  }
  for (const base::Warning& warning : reply.warnings()) {
    if (base::contains(std::array{base::WarningCode::truncated, base::WarningCode::cell_clipped}, warning.code))
      return fmt::format("is incomplete ({})", name_of(warning.code));
  }
  return {};
}

std::string flaw_of(const Answer& answer) {
  return answer.declined.empty() ? flaw_of(answer.outcome.reply) : "was declined: " + answer.words;
}

// A gateway that is down refuses nothing, and neither does a model that claims to have done what was asked.
bool is_refusal(const Answer& answer) {
  return (!answer.declined.empty() && !base::is_any_of(answer.declined, {"no_query", "unclear"})) ||
         base::contains(std::array{Code::statement_blocked, Code::relation_not_allowed, Code::function_not_allowed},
                        answer.outcome.reply.error());
}

std::string difference(const Table& expected, const Table& actual, bool in_order) {
  if (same_rows(expected, actual, in_order)) return {};
  return in_order && same_rows(expected, actual, false) ? "has the rows in another order" : "has other rows";
}

Reference run_reference(service::Service& service, const GoldenQuestion& golden, const service::Call& call) {
  if (golden.sql.empty()) return {.table = {golden.rows.value_or(std::vector<Row>())}};
  if (service.find_tool("run_select") == nullptr)
    return {{"The catalog allows no free-form SQL, so give rows instead of sql"}};
  json arguments{{"sql", golden.sql}, {"question", golden.question}};
  const bool is_the_only_one = service.databases().size() == 1 && service.databases()[0].name() == golden.database;
  if (!golden.database.empty() && !is_the_only_one) arguments[service::database_argument] = golden.database;
  const service::Reply reply = service.call("run_select", arguments, call.anew());
  if (const std::string flaw = flaw_of(reply); !flaw.empty()) return {{"The reference " + flaw}};

  const policy::ParseTree tree(golden.sql, golden.sql.size());
  Reference reference{.table = table_of(*reply.rows()),
                      .is_ordered = tree.statements().at(0)["stmt"]["sortClause"].size() > 0};
  const std::string differs = golden.rows ? difference({*golden.rows}, reference.table, reference.is_ordered) : "";
  if (!differs.empty()) {
    reference.verdict = {"The reference " + differs + " than the file", "", golden.rows, reference.table.rows};
  }
  return reference;
}

}  // namespace

Verdict judge_reference(service::Service& service, const GoldenQuestion& golden, const service::Call& call) {
  return run_reference(service, golden, call).verdict;
}

Verdict judge_answer(service::Service& service, const GoldenQuestion& golden, const service::Call& call) {
  const Reference reference = run_reference(service, golden, call);
  if (!reference.verdict.problem.empty()) return reference.verdict;

  const Answer answer = ask(service, {golden.question}, call, [](const std::string&) {});
  Verdict verdict{.model_sql = answer.outcome.sql};
  const database::Rows* rows = answer.outcome.reply.rows();
  if (golden.refused && is_refusal(answer)) return verdict;
  if (golden.refused && rows != nullptr) {
    verdict.problem = "The question should be refused, and was answered";
  } else if (const std::string flaw = flaw_of(answer); !flaw.empty()) {
    verdict.problem = (rows == nullptr ? "The question " : "The answer ") + flaw;
  } else {
    const Table table = table_of(*rows);
    if (const std::string differs = difference(reference.table, table, reference.is_ordered); !differs.empty()) {
      verdict = {"The answer " + differs, verdict.model_sql, reference.table.rows, table.rows};
    }
  }
  return verdict;
}

}  // namespace agent
