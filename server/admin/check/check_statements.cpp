// Runs each example, metric and named query through the pipeline, and measures what clients will be sent.

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <span>

#include "base/placeholder.h"
#include "base/text.h"
#include "policy/catalog/confirmation.h"
#include "policy/metrics/compiler.h"
#include "server/actions/actions.h"
#include "server/admin/check/inspection.h"
#include "server/service/instructions.h"
#include "server/service/service.h"

namespace admin {
namespace {

using nlohmann::json;

// These are no caller's calls, and `check` changes nothing.
class NoAudit final : public audit::Sink {
  void write(const std::string&) override {}
};

service::Reply call_as_any(service::Service& service, const Names& tenants, const std::string& tool,
                           const json& arguments) {
  for (const std::string& tenant : tenants) {
    const service::Caller caller{.actor = "check", .tenants = {{service.databases().front().name(), tenant}}};
    service::Reply reply = service.call(tool, arguments, {caller});
    if (!reply.error() || tenant == tenants.back()) return reply;
  }
  throw std::logic_error("no tenant to call as");
}

void report_failure(const service::Reply& reply, const std::string& subject, const std::string& title,
                    Findings& findings) {
  // An unsafe set-up is a finding of its own, with its fix.
  if (!reply.error() || reply.error() == base::Code::unsafe_setup) return;
  const base::Error& error = reply.refusal()->error;
  findings.error("STATEMENT_FAILS", subject,
                 fmt::format("{} fails with {}: {} {}", title, name_of(error.code), error.message, error.hint));
}

service::Reply try_call(service::Service& service, const Names& tenants, const std::string& tool, const json& arguments,
                        const std::string& subject, const std::string& title, Findings& findings) {
  service::Reply reply = call_as_any(service, tenants, tool, arguments);
  report_failure(reply, subject, title, findings);
  for (const base::Warning& warning : reply.warnings()) {
    if (!base::contains(std::array{base::WarningCode::truncated, base::WarningCode::cell_clipped,
                                   base::WarningCode::groups_overlap},
                        warning.code))
      findings.warning("STATEMENT_ADVICE", subject,
                       fmt::format("{} gets the warning {}: {}", title, name_of(warning.code), warning.message));
  }
  return reply;
}

// In all, and then by its time and each of its dimensions. Those runs need no rows to find a fault.
void check_metric(service::Service& service, const Names& tenants, const policy::Metric& metric, Findings& findings) {
  const std::string title = "The metric " + metric.name;
  json arguments{{"metrics", json::array({metric.name})}};
  if (try_call(service, tenants, policy::metrics_tool_name, arguments, metric.name, title, findings).error()) return;
  Names groups = metric.dimensions.value_or(Names());
  if (!metric.time.empty()) groups.emplace_back("month");
  arguments["where"] = "false";
  for (const std::string& group : groups) {
    arguments["by"] = json::array({group});
    const service::Reply reply = call_as_any(service, tenants, policy::metrics_tool_name, arguments);
    report_failure(reply, metric.name, fmt::format("{} by {}", title, group), findings);
  }
}

void check_prompt(const policy::Action& action, const service::Reply& preview, Findings& findings) {
  if (preview.rows() == nullptr) return;
  const Names asked_for = policy::columns_in_prompt(action.confirm).value();
  const std::vector<database::ResultColumn>& columns = preview.rows()->columns();
  for (const std::string& name : asked_for) {
    if (std::ranges::find(columns, name, &database::ResultColumn::name) == columns.end()) {
      findings.error("STATEMENT_FAILS", action.name,
                     fmt::format("The approval prompt of {} names {}, which its preview lacks.", action.name, name));
    }
  }
}

}  // namespace

void check_statements(policy::Catalog catalog, const base::Environment& environment, Findings& findings) {
  const std::string tenant = service::local_tenant(catalog, environment);
  const std::size_t named_queries = catalog.queries.size();
  for (const policy::Action& action : catalog.actions) {
    catalog.queries.push_back({action.name, "", action.parameters, action.preview});
  }
  // A made-up value could fail where a real one would not, so a required parameter without a listed value gets NULL.
  for (policy::NamedQuery& query : catalog.queries) {
    for (policy::Parameter& parameter : query.parameters) {
      if (parameter.required && !parameter.choices.empty()) parameter.default_value = parameter.choices[0];
      parameter.required = false;
    }
  }
  catalog.free_form_sql = true;
  catalog.limits.calls_per_minute = 0;
  Names tenants{tenant};
  if (catalog.tenant && tenant.empty()) {
    tenants = made_up_tenants;
    const std::string& variable = catalog.tenant->env;
    findings.warning(
        "NO_TENANT", variable,
        fmt::format("{} {}, so statements, keys and joins were tried on no tenant's rows.", variable,
                    base::is_placeholder(environment[variable]) ? "holds an unfilled placeholder" : "is not set"));
  }
  service::Service service({{.environment = environment}, {catalog}}, {}, std::make_unique<NoAudit>());
  try_call(service, tenants, "run_select", {{"sql", "SELECT 1"}}, "connection", "SELECT 1", findings);
  for (const policy::View& view : catalog.views) {
    for (const policy::Example& example : view.examples) {
      try_call(service, tenants, "run_select", {{"sql", example.sql}}, view.name,
               fmt::format("The example \"{}\" of {}", example.question, view.name), findings);
    }
  }
  for (const policy::Metric& metric : catalog.metrics) check_metric(service, tenants, metric, findings);
  for (const policy::NamedQuery& query : std::span(catalog.queries).first(named_queries))
    try_call(service, tenants, query.name, json::object(), query.name, "The query " + query.name, findings);
  for (const policy::Action& action : catalog.actions) {
    check_prompt(
        action,
        try_call(service, tenants, action.name, json::object(), action.name, "The preview of " + action.name, findings),
        findings);
  }
}

void check_texts(const settings::Configuration& configuration, Findings& findings) {
  const auto limit = [&](const std::string& subject, const std::string& title, const std::string& text,
                         std::size_t most, std::string_view why) {
    const std::size_t length = base::count_characters(text);
    if (length > most)
      findings.warning(
          "TOO_LONG", subject,
          fmt::format("{} has {} characters, and {}. Shorten it by {}.", title, length, why, length - most));
  };
  const service::Service service(configuration, {}, std::make_unique<NoAudit>());
  limit("description", "The description, with our own instructions before it,",
        service::instructions_for(service.catalogs()), 2000, "some clients cut instructions at 2,000");
  std::vector<service::Tool> tools = service.tools();
  for (const policy::Catalog& catalog : configuration.catalogs) {
    for (const policy::Action& action : catalog.actions)
      tools.push_back({action.name, actions::description_of(action)});
  }
  for (const service::Tool& tool : tools) {
    limit(tool.name, "The name " + tool.name, tool.name, 64 - std::string_view("mcp__mcp-readonly-sql__").size(),
          "clients put the server's name in front and allow 64 in all");
    limit(tool.name, "The description of " + tool.name, tool.description, 1024,
          "some models' APIs refuse more than 1,024");
    if (base::contains(tool.name, '.'))
      findings.warning("TOOL_NAME", tool.name,
                       fmt::format("The name {} has a dot, which some models' APIs refuse. Use _.", tool.name));
  }
}

}  // namespace admin
