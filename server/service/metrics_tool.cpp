#include "server/service/metrics_tool.h"

#include <fmt/core.h>

#include "base/json.h"
#include "base/text.h"
#include "policy/metrics/compiler.h"
#include "policy/metrics/summary.h"
#include "server/service/arguments.h"
#include "server/service/no_match.h"
#include "server/service/plan/explain.h"
#include "server/service/results.h"
#include "server/service/scopes.h"
#include "server/service/tool_schemas.h"

namespace service {
namespace {

policy::MetricRequest metric_request_in(const Invocation& given) {
  policy::MetricRequest request{.metrics = items_of(given["metrics"]),
                                .by = items_of(given["by"]),
                                .where = given["where"].value_or(""),
                                .order_by = items_of(given["order_by"])};
  if (const std::optional<std::string>& limit = given["limit"]) request.limit = std::stoul(*limit);
  return request;
}

// Columns that were read long ago save a round trip, and the SQL is checked against today's. They never refuse a call.
policy::CompiledMetrics compile_for(const policy::MetricRequest& request, const Invocation& given) {
  const auto compile = [&](database::Moment oldest) {
    return policy::compile_metrics(request, given.database.catalog(), [&](const auto& views) {
      return given.database.reader().facts_of(views, given.call, given.event, oldest);
    });
  };
  try {
    return compile(database::Moment::min());
  } catch (const base::Error& error) {
    if (error.code != base::Code::invalid_argument) throw;
  }
  return compile(database::oldest_trusted());
}

Result run_compiled(policy::CompiledMetrics compiled, bool is_filtered, const Invocation& given) {
  given.event.sql = base::abbreviate(compiled.sql, given.database.catalog().limits.max_sql_bytes);
  const policy::Statement statement = judge(compiled.sql, given.database.catalog(), given.call.caller, given.event);
  Selected selected = select_or_say_why(given.database, statement, given.call, given.event);
  if (is_filtered) explain_no_rows(selected, given.database, given.call, given.event);
  for (base::Warning& warning : selected.advice) {
    // Our own joins are right by construction, and the caller could not change them.
    const bool is_about_joins = base::contains(
        std::array{base::WarningCode::fan_out, base::WarningCode::undeclared_join, base::WarningCode::outer_join_lost},
        warning.code);
    if (!is_about_joins || compiled.has_foreign_joins) compiled.warnings.push_back(std::move(warning));
  }
  return rows_result(std::move(selected.rows), compiled.warnings, nullptr, compiled.sql);
}

Reply query_metrics(const Invocation& given) {
  const policy::MetricRequest request = metric_request_in(given);
  policy::CompiledMetrics compiled = compile_for(request, given);
  try {
    return run_compiled(std::move(compiled), !request.where.empty(), given);
  } catch (base::Error& error) {
    error.position = 0;  // It is in a text that the caller has not seen.
    throw;
  }
}

// One text for each metric, with its database where there is a choice.
std::vector<std::string> texts_of(const Catalogs& catalogs, std::string (*text_of)(const policy::Metric&)) {
  std::vector<std::string> texts;
  for (const policy::Catalog* catalog : catalogs) {
    for (const policy::Metric& metric : catalog->metrics)
      texts.push_back(text_of(metric) + (catalogs.size() > 1 ? " [" + catalog->name + ']' : ""));
  }
  return texts;
}

std::string metrics_description(const Catalogs& catalogs) {
  constexpr std::size_t longest_that_all_apis_take = 1024;
  const std::string lead =
      "Get the company's defined metrics, grouped and filtered by their own or any joined view. Prefer it to writing "
      "SQL: it knows the definitions, and no join repeats a row. For more metrics, ask for any word: the hint lists "
      "those that have it. Metrics: ";
  const auto names = texts_of(catalogs, [](const policy::Metric& metric) { return metric.name; });
  return lead + policy::listed_within(longest_that_all_apis_take - lead.size(), names, ", ");
}

std::vector<policy::Parameter> metrics_parameters(const Catalogs& catalogs) {
  constexpr std::size_t room_for_summaries = 3072;
  return {{.name = "metrics",
           .type = &list_of_texts,
           .description = "One or more of:\n" +
                          policy::listed_within(room_for_summaries, texts_of(catalogs, policy::summary_of), "\n")},
          {.name = "by",
           .type = &list_of_texts,
           .description = "What to group by: each a view.column, or one period of day, week, month, quarter and year.",
           .required = false},
          {.name = "where",
           .description = "One SQL condition over view.column and periods. A period is the date of its first day, as "
                          "in month >= '2026-01-01'.",
           .required = false},
          {.name = "order_by",
           .type = &list_of_texts,
           .description = "Columns of the result, each with an optional desc.",
           .required = false},
          {.name = "limit",
           .type = policy::find_parameter_type("integer"),
           .description = "The most rows to give.",
           .required = false,
           .minimum = "1"}};
}

}  // namespace

std::optional<Tool> metrics_tool(std::deque<Database>& databases) {
  Catalogs catalogs;
  for (const Database& database : databases) {
    if (!database.catalog().metrics.empty()) catalogs.push_back(&database.catalog());
  }
  if (catalogs.empty()) return std::nullopt;
  base::Json schema = base::parse_json(rows_schema(catalogs));
  schema["properties"]["sql"] = {{"type", "string"}};
  Tool tool{.name = policy::metrics_tool_name,
            .description = metrics_description(catalogs),
            .parameters = metrics_parameters(catalogs),
            .output_schema = base::compact(schema),
            .scope = scope::read,
            .only_reads = true,
            .gives_rows = true,
            .handle = query_metrics};
  if (databases.size() == 1) return tool;
  tool.parameters.push_back(
      {.name = database_argument, .description = "By default " + catalogs.front()->name + '.', .required = false});
  for (const policy::Catalog* catalog : catalogs) tool.parameters.back().choices.push_back(catalog->name);
  return tool;
}

}  // namespace service
