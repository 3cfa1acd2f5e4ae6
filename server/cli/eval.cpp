#include <fmt/core.h>

#include <iostream>

#include "base/json.h"
#include "base/text.h"
#include "server/agent/agent.h"
#include "server/agent/evaluation.h"
#include "server/cli/catalogs.h"
#include "server/cli/local_service.h"
#include "server/cli/process/log.h"
#include "server/cli/process/terminal.h"

namespace cli {
namespace {

using agent::GoldenQuestion;
using base::Json;

Json first_rows(const std::vector<agent::Row>& rows) {
  constexpr std::size_t most = 5;
  Json shown = Json::array();
  for (std::size_t i = 0; i < std::min(rows.size(), most); ++i) {
    Json& row = shown.emplace_back(Json::array());
    for (const agent::Cell& cell : rows[i]) row.push_back(cell ? Json(*cell) : Json());
  }
  return {{"row_count", rows.size()}, {"first_rows", shown}};
}

Json entry_of(const GoldenQuestion& golden, const agent::Verdict& verdict) {
  Json entry{{"question", golden.question}, {"passed", verdict.problem.empty()}};
  base::set_unless_empty(entry, "problem", verdict.problem);
  base::set_unless_empty(entry, "reference_sql", golden.sql);
  base::set_unless_empty(entry, "model_sql", verdict.model_sql);
  if (verdict.expected) entry["expected"] = first_rows(*verdict.expected);
  if (verdict.actual) entry["actual"] = first_rows(*verdict.actual);
  return entry;
}

std::string one_line(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return printable(text.erase(text.find_last_not_of(' ') + 1));
}

void print_miss(const Json& entry) {
  std::cout << "MISS " << one_line(entry["question"]) << "\n  " << one_line(entry["problem"]) << '\n';
  for (const char* key : {"reference_sql", "model_sql", "expected", "actual"}) {
    if (!entry.contains(key)) continue;
    const Json& value = entry[key];
    const std::string text = value.is_string() ? value.get<std::string>()
                                               : fmt::format("{} ({} in all)", base::compact(value["first_rows"]),
                                                             value["row_count"].get<std::size_t>());
    std::cout << fmt::format("  {:<15}{}\n", std::string(key) + ':', one_line(text));
  }
  std::cout << '\n';
}

Json judge_all(service::Service& service, const std::vector<GoldenQuestion>& questions, bool with_model,
               const service::Call& call) {
  Json entries = Json::array();
  for (const GoldenQuestion& golden : questions) {
    const agent::Verdict verdict = (with_model ? agent::judge_answer : agent::judge_reference)(service, golden, call);
    if (call.stop.stop_requested()) throw std::runtime_error("stopped before the last question, so there is no score");
    entries.push_back(entry_of(golden, verdict));
    flush_log();
    std::cerr << fmt::format("[{}/{}] {} {}\n", entries.size(), questions.size(),
                             verdict.problem.empty() ? "ok  " : "MISS", one_line(base::abbreviate(golden.question)));
  }
  return entries;
}

void require_model(const settings::Settings& settings) {
  try {
    agent::model_of(settings);
  } catch (const base::Error& error) {
    throw std::runtime_error(
        fmt::format("{} {}\nOr pass --no-model to run just the references.", error.message, error.hint));
  }
}

}  // namespace

ExitStatus eval(const Options& options) {
  const EvalOptions& wishes = options.eval;
  std::vector<GoldenQuestion> questions =
      agent::read_golden(base::Yaml::read(options.environment.expand_home(wishes.file)));
  const std::size_t skipped =
      std::erase_if(questions, [&](const GoldenQuestion& golden) { return wishes.no_model && golden.sql.empty(); });
  if (questions.empty()) throw UsageError("no question has sql, so --no-model has nothing to run");
  settings::Configuration configuration = load_configuration(options);
  if (!wishes.no_model) require_model(configuration.settings);
  LocalService service(options, std::move(configuration));
  Json entries;
  service.run("eval",
              [&](const service::Call& call) { entries = judge_all(*service, questions, !wishes.no_model, call); });

  const auto passed =
      std::count_if(entries.begin(), entries.end(), [](const Json& one) { return one["passed"] == true; });
  const double score = static_cast<double>(passed) / static_cast<double>(entries.size());
  if (options.json) {
    const Json report{
        {"score", score}, {"passed", passed}, {"total", entries.size()}, {"skipped", skipped}, {"questions", entries}};
    std::cout << base::single_line(base::compact(report)) << '\n';
  } else {
    for (const Json& entry : entries) {
      if (entry["passed"] == false) print_miss(entry);
    }
    std::cout << fmt::format("Score {:.3f}: {} of {} passed{}.\n", score, passed, entries.size(),
                             skipped > 0 ? fmt::format(", and {} without sql skipped", skipped) : "");
  }
  return score >= wishes.min_score ? fine : failed;
}

}  // namespace cli
