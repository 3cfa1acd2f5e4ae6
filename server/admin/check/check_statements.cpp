// Runs each example and named query through the pipeline, and measures what clients will be sent.

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <span>

#include "base/text.h"
#include "policy/catalog/confirmation.h"
#include "server/admin/check/inspection.h"
#include "server/service/service.h"

namespace admin {
namespace {

using nlohmann::json;

// These are no caller's calls, and `check` changes nothing.
class NoAudit final : public service::AuditSink {
  void write(const std::string&) override {}
};

json try_call(service::Service& service, const Names& tenants, const std::string& tool, const json& arguments,
              const std::string& subject, const std::string& title, Findings& findings) {
  service::Reply reply;
  for (const std::string& tenant : tenants) {
    if (!(reply = service.call(tool, arguments, {.actor = "check", .tenant = tenant})).error) break;
  }
  json result = json::parse(reply.json);
  // An unsafe set-up is a finding of its own, with its fix.
  if (reply.error && reply.error != base::Code::unsafe_setup) {
    findings.error("STATEMENT_FAILS", subject,
                   fmt::format("{} fails with {}: {} {}", title, name_of(*reply.error), result.value("message", ""),
                               result.value("hint", "")));
  }
  for (const json& warning : result.value("warnings", json::array())) {
    const std::string code = warning["code"];
    if (!base::is_any_of(code, {"TRUNCATED", "CELL_CLIPPED"}))
      findings.warning("STATEMENT_ADVICE", subject,
                       fmt::format("{} gets the warning {}: {}", title, code, warning.value("message", "")));
  }
  return result;
}

void check_question(const policy::Action& action, const json& preview, Findings& findings) {
  if (!preview.contains("columns")) return;
  const Names asked_for = policy::columns_in_prompt(action.confirm).value();
  for (const std::string& name : asked_for) {
    if (std::ranges::none_of(preview["columns"], [&](const json& column) { return column["name"] == name; })) {
      findings.error("STATEMENT_FAILS", action.name,
                     fmt::format("The question of {} names {}, which its preview lacks.", action.name, name));
    }
  }
}

}  // namespace

void check_statements(policy::Catalog catalog, const std::string& tenant, Findings& findings) {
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
    findings.warning(
        "NO_TENANT", catalog.tenant->env,
        fmt::format("{} is not set, so statements and keys were tried on no tenant's rows.", catalog.tenant->env));
  }
  service::Service service(std::move(catalog), std::make_unique<NoAudit>());
  try_call(service, tenants, "run_select", {{"sql", "SELECT 1"}}, "connection", "SELECT 1", findings);
  for (const policy::View& view : service.catalog().views) {
    for (const policy::Example& example : view.examples) {
      try_call(service, tenants, "run_select", {{"sql", example.sql}}, view.name,
               fmt::format("The example \"{}\" of {}", example.question, view.name), findings);
    }
  }
  for (const policy::NamedQuery& query : std::span(service.catalog().queries).first(named_queries))
    try_call(service, tenants, query.name, json::object(), query.name, "The query " + query.name, findings);
  for (const policy::Action& action : service.catalog().actions) {
    check_question(
        action,
        try_call(service, tenants, action.name, json::object(), action.name, "The preview of " + action.name, findings),
        findings);
  }
}

void check_texts(const policy::Catalog& catalog, Findings& findings) {
  const auto limit = [&](const std::string& subject, const std::string& title, const std::string& text,
                         std::size_t most, std::string_view why) {
    const std::size_t length = base::count_characters(text);
    if (length > most)
      findings.warning(
          "TOO_LONG", subject,
          fmt::format("{} has {} characters, and {}. Shorten it by {}.", title, length, why, length - most));
  };
  limit("description", "The description, with our own instructions before it,", service::instructions_for(catalog),
        2000, "some clients cut instructions at 2,000");
  for (const service::Tool& tool : service::tools_of(catalog, /*with_actions=*/true)) {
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
