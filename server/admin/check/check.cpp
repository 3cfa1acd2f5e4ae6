#include "server/admin/check/check.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/check/inspection.h"
#include "server/admin/relations/action_needs.h"
#include "server/admin/relations/connection.h"
#include "server/service/database.h"

namespace admin {
namespace {

std::string counted(std::size_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string describe_reach(const Inspection& inspection) {
  if (inspection.is_superuser)
    return fmt::format("The role {} is a superuser: it can read and change everything.", inspection.role);
  const auto found = [&](std::initializer_list<std::string_view> codes) {
    return static_cast<std::size_t>(std::ranges::count_if(
        inspection.findings.all, [&](const Finding& finding) { return base::is_any_of(finding.code, codes); }));
  };
  Names readable;
  for (const Relation* relation : listed_in(inspection.catalog, inspection.relations)) {
    if (std::ranges::any_of(relation->columns, &Column::readable)) readable.push_back(relation->sql_name());
  }
  std::string text = fmt::format("The role {} can read {} of the catalog ({})", inspection.role,
                                 counted(readable.size(), "view"), base::join(readable, ", ", 8));
  if (!inspection.needs.columns.empty())
    text += fmt::format(", the columns that they need of {} behind them",
                        counted(inspection.needs.columns.size(), "relation"));
  text += found({"READS_MORE"}) > 0 ? ", and more, as listed above."
                                    : ", and otherwise only what PostgreSQL's own catalogs show to every role.";
  if (found({"WRITE_PRIVILEGE", "OWNERSHIP", "MEMBERSHIP", "ROLE_ATTRIBUTE", "ACTION_REACHABLE"}) > 0) {
    text += " It can change the database.";
  } else if (inspection.is_action_role) {
    const Names functions(inspection.action_functions.begin(), inspection.action_functions.end());
    text +=
        fmt::format(" It can write only to the ledger, which it can also read, and through {}.", base::join(functions));
  } else {
    text += " It has no privilege to write.";
  }
  if (const std::size_t functions = found({"DEFINER_FUNCTION"}))
    text += fmt::format(" It can call {} with another role's rights.", counted(functions, "function"));
  if (!inspection.catalog.tenant) return text + " No tenant is configured.";
  return text + (found({"BYPASSRLS", "SKIPS_ROW_SECURITY", "OPEN_POLICY", "TENANT_LEAK"}) > 0
                     ? " Tenants are not kept apart."
                     : " No way past the tenant's rows was found.");
}

// Returns what the role can reach.
std::string inspect(const database::Target& target, const policy::Catalog& catalog, const std::string& tenant,
                    bool is_action_role, Findings& all) {
  std::string reach;
  with_connection(target, [&](database::Connection& connection) {
    Findings findings;
    Inspection inspection{connection, catalog, findings, read_relations(connection, catalog)};
    inspection.needs = needs_of(inspection.relations, listed_in(catalog, inspection.relations));
    inspection.tenant = tenant;
    inspection.is_action_role = is_action_role;
    // Isolation comes before any other use of a tenant, while the connection has never had the setting.
    for (const auto part :
         {check_role, check_actions, check_privileges, check_row_security, check_tenant_isolation, check_catalog})
      part(inspection);
    if (connection.is_in_the_clear()) {
      findings.warning(
          "UNENCRYPTED", inspection.role,
          "The connection to another host is not encrypted. Add sslmode=verify-full to the connection string.");
    }
    reach = describe_reach(inspection);
    for (Finding& finding : findings.all) all.add(std::move(finding));
  });
  return reach;
}

std::string inspect_action_role(const policy::Catalog& catalog, const base::Environment& environment,
                                Findings& findings) {
  const std::string& variable = catalog.action_connection.url_env;
  if (!environment[variable].empty()) {
    return ' ' + inspect(service::action_target_of(catalog, environment), catalog_of_previews(catalog),
                         service::local_tenant(catalog, environment), true, findings);
  }
  findings.warning("NO_ACTION_ROLE", variable, variable + " is not set, so the role for actions was not checked.");
  return "";
}

Report check_database(const policy::Catalog& catalog, const base::Environment& environment) {
  Findings findings;
  Report report;
  try {
    report.reach = inspect(service::target_of(catalog, environment), catalog,
                           service::local_tenant(catalog, environment), false, findings);
    if (!catalog.actions.empty()) report.reach += inspect_action_role(catalog, environment, findings);
    check_statements(catalog, environment, findings);
  } catch (const base::Error& error) {
    findings.error(std::string(name_of(error.code)), "connection", error.message + " The cause is on stderr.");
    report.reach = "What the role can reach is not known.";
  }
  report.findings = std::move(findings.all);
  for (Finding& finding : report.findings) finding.database = catalog.name;
  return report;
}

std::vector<Finding> check_server(const settings::Configuration& configuration) {
  Findings findings;
  check_texts(configuration, findings);
  if (configuration.settings.audit.file.empty() && configuration.settings.audit.url_env.empty()) {
    findings.warning("AUDIT_ON_STDERR", "audit",
                     "The audit trail goes only to stderr, where lines can be lost. Add `audit: {file: audit.jsonl}` "
                     "to the catalog.");
  }
  return std::move(findings.all);
}

}  // namespace

Report check(const settings::Configuration& configuration) {
  Report whole{.findings = check_server(configuration)};
  Names reaches;
  for (const policy::Catalog& catalog : configuration.catalogs) {
    Report part = check_database(catalog, configuration.settings.environment);
    std::ranges::move(part.findings, std::back_inserter(whole.findings));
    reaches.push_back(configuration.catalogs.size() > 1 ? catalog.name + ": " + part.reach : part.reach);
  }
  whole.reach = base::join(reaches, " ");
  std::ranges::stable_sort(whole.findings, {}, &Finding::severity);
  return whole;
}

}  // namespace admin
