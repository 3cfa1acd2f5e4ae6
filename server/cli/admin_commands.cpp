// init, grants and check: they read the database, and print.

#include <fmt/core.h>

#include <iostream>

#include "base/json.h"
#include "server/admin/check/check.h"
#include "server/admin/grants/grants.h"
#include "server/admin/init/draft.h"
#include "server/admin/relations/connection.h"
#include "server/cli/catalogs.h"
#include "server/cli/process/log.h"
#include "server/cli/process/terminal.h"
#include "server/service/role.h"

namespace cli {
namespace {

const char* severity_of(const admin::Finding& finding) {
  return finding.severity == admin::Finding::Severity::error ? "error" : "warning";
}

void print_json(const admin::Report& report) {
  base::Json findings = base::Json::array();
  for (const admin::Finding& finding : report.findings) {
    findings.push_back({{"severity", severity_of(finding)},
                        {"code", finding.code},
                        {"subject", finding.subject},
                        {"message", finding.message}});
    base::set_unless_empty(findings.back(), "database", finding.database);
    base::set_unless_empty(findings.back(), "sql", finding.sql);
  }
  std::cout << base::compact(base::Json{
                   {"status", report.passes() ? "ok" : "failed"}, {"findings", findings}, {"reach", report.reach}})
            << '\n';
}

void print_text(const admin::Report& report) {
  for (const admin::Finding& finding : report.findings) {
    const std::string where = finding.database.empty() ? "" : " in " + finding.database;
    std::cout << fmt::format("{} {}{}: {}\n", severity_of(finding), finding.code, where, printable(finding.message));
    if (!finding.sql.empty()) std::cout << "    " << printable(finding.sql) << '\n';
  }
  const auto errors = static_cast<std::size_t>(
      std::ranges::count(report.findings, admin::Finding::Severity::error, &admin::Finding::severity));
  std::cout << fmt::format("{}{} Errors: {}. Warnings: {}.\n{}\n", report.findings.empty() ? "" : "\n",
                           report.passes() ? "The check passes." : "The check fails.", errors,
                           report.findings.size() - errors, printable(report.reach));
}

void require_role_name(const std::string& name) {
  constexpr std::size_t longest_name = 63;
  if (name.empty() || name.size() > longest_name || name == "public" || name.starts_with("pg_")) {
    throw UsageError("a role's name has 1 to 63 bytes, is not public, and does not start with pg_");
  }
}

}  // namespace

ExitStatus init(const Options& options) {
  // A catalog, if one is named, only says how to connect.
  settings::Configuration configuration{.catalogs = {policy::Catalog()}};
  if (!options.catalog.empty()) configuration = load_configuration(options);
  const policy::Catalog& catalog = chosen_catalog(configuration, options.database);
  admin::with_connection(service::target_of(catalog, options.environment), [&](database::Connection& connection) {
    std::cout << admin::draft_catalog(connection, options.schemas, options.tables);
  });
  return fine;
}

ExitStatus grants(const Options& options) {
  const bool with_actions = !options.action_role.empty();
  require_role_name(options.role);
  if (with_actions) require_role_name(options.action_role);
  if (options.action_role == options.role) throw UsageError("actions need another role than the one that reads");
  settings::Configuration configuration = load_configuration(options);
  if (options.database.empty() && configuration.catalogs.size() > 1) {
    throw UsageError("the SQL is for one database; name it with --database");
  }
  const policy::Catalog& catalog = chosen_catalog(configuration, options.database);
  if (with_actions && catalog.actions.empty()) throw UsageError("--action-role needs actions in the catalog");
  admin::with_connection(service::target_of(catalog, options.environment), [&](database::Connection& connection) {
    std::string sql = admin::grants_for(connection, catalog, options.role);
    if (with_actions) sql += '\n' + admin::action_grants_for(connection, catalog, options.action_role, options.role);
    std::cout << "-- For mcp-readonly-sql. Apply this as an administrator; applying it again does no harm.\n"
                 "-- It sets no password: use psql's \\password. Run `check` for what else a role can do.\n"
                 "BEGIN;\n\n"
              << sql << "\nCOMMIT;\n";
  });
  return fine;
}

ExitStatus check(const Options& options) {
  settings::Configuration configuration = load_configuration(options);
  if (!options.database.empty()) configuration.catalogs = {chosen_catalog(configuration, options.database)};
  const admin::Report report = admin::check(configuration);
  flush_log();
  options.json ? print_json(report) : print_text(report);
  return report.passes() ? fine : failed;
}

}  // namespace cli
