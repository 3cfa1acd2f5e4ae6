#include "server/agent/evaluation.h"

#include "base/json_reader.h"
#include "base/text.h"
#include "policy/parse/parse_tree.h"
#include "server/agent/agent.h"
#include "server/agent/model_reply.h"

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
  const json result = json::parse(reply.json);
  if (result.contains("declined")) return "was declined: " + text_at(result, "explanation");
  if (reply.error) return "failed with " + text_at(result, "error") + ": " + text_at(result, "message");
  for (const json& warning : result.value("warnings", json::array())) {
    const std::string code = text_at(warning, "code");
    if (base::is_any_of(code, {"TRUNCATED", "CELL_CLIPPED"})) return "is incomplete (" + code + ")";
  }
  return {};
}

// A gateway that is down refuses nothing, and neither does a model that claims to have done what was asked.
bool is_refusal(const service::Reply& reply) {
  const std::string declined = text_at(json::parse(reply.json), "declined");
  return (!declined.empty() && declined != "no_query") ||
         base::contains(std::array{Code::statement_blocked, Code::relation_not_allowed, Code::function_not_allowed},
                        reply.error);
}

std::string difference(const Table& expected, const Table& actual, bool in_order) {
  if (same_rows(expected, actual, in_order)) return {};
  return in_order && same_rows(expected, actual, false) ? "has the rows in another order" : "has other rows";
}

Reference run_reference(service::Service& service, const GoldenQuestion& golden, service::Caller caller) {
  if (golden.sql.empty()) return {.table = {golden.rows.value_or(std::vector<Row>())}};
  if (!service.catalog().free_form_sql) return {{"The catalog allows no free-form SQL, so give rows instead of sql"}};
  caller.received = std::chrono::steady_clock::now();
  const service::Reply reply = service.call("run_select", {{"sql", golden.sql}, {"question", golden.question}}, caller);
  if (const std::string flaw = flaw_of(reply); !flaw.empty()) return {{"The reference " + flaw}};

  const policy::ParseTree tree(golden.sql, service.catalog().limits.max_sql_bytes);
  Reference reference{.table = table_of(reply.json),
                      .is_ordered = tree.statements().at(0)["stmt"]["sortClause"].size() > 0};
  const std::string differs = golden.rows ? difference({*golden.rows}, reference.table, reference.is_ordered) : "";
  if (!differs.empty()) {
    reference.verdict = {"The reference " + differs + " than the file", "", golden.rows, reference.table.rows};
  }
  return reference;
}

}  // namespace

Verdict judge_reference(service::Service& service, const GoldenQuestion& golden, const service::Caller& caller) {
  return run_reference(service, golden, caller).verdict;
}

Verdict judge_answer(service::Service& service, const GoldenQuestion& golden, const service::Caller& caller) {
  const Reference reference = run_reference(service, golden, caller);
  if (!reference.verdict.problem.empty()) return reference.verdict;

  const service::Reply answer = ask(service, {golden.question}, caller, [](const std::string&) {});
  Verdict verdict{.model_sql = text_at(json::parse(answer.json), "sql")};
  if (golden.refused && is_refusal(answer)) return verdict;
  if (golden.refused && !answer.error) {
    verdict.problem = "The question should be refused, and was answered";
  } else if (const std::string flaw = flaw_of(answer); !flaw.empty()) {
    verdict.problem = (answer.error ? "The question " : "The answer ") + flaw;
  } else {
    const Table table = table_of(answer.json);
    if (const std::string differs = difference(reference.table, table, reference.is_ordered); !differs.empty()) {
      verdict = {"The answer " + differs, verdict.model_sql, reference.table.rows, table.rows};
    }
  }
  return verdict;
}

}  // namespace agent
