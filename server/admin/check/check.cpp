#include "server/admin/check/check.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/check/accepted.h"
#include "server/admin/check/inspection.h"
#include "server/admin/relations/action_needs.h"
#include "server/admin/relations/connection.h"
#include "server/admin/relations/rule_needs.h"
#include "server/service/database.h"

namespace admin {
namespace {

std::string counted(std::size_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string describe_reach(const Inspection& inspection) {
  if (inspection.is_superuser)
    return fmt::format("The role {} is a superuser: it can read and change everything.", inspection.role);
  const Findings& findings = inspection.findings;
  Names readable;
  std::size_t behind = inspection.needs.columns.size();
  for (const policy::View& view : inspection.catalog.views) {
    const policy::ViewFacts& facts = *inspection.reader.select_of(view).known.views.at(&view);
    if (std::ranges::any_of(facts.columns, &policy::ColumnFacts::readable)) readable.push_back(view.name);
    if (const Relation* relation = inspection.relations.find(view))
      behind -= inspection.needs.columns.count(relation->id);
  }
  std::string text = fmt::format("The role {} can read {} of the catalog ({})", inspection.role,
                                 counted(readable.size(), "view"), base::join(readable, ", ", 8));
  if (behind > 0) text += fmt::format(", the columns that they need of {} behind them", counted(behind, "relation"));
  text += findings.count({"READS_MORE"}) > 0
              ? ", and more, as listed above."
              : ", and otherwise only what PostgreSQL and its extensions show to every role.";
  if (findings.count({"WRITE_PRIVILEGE", "OWNERSHIP", "MEMBERSHIP", "ROLE_ATTRIBUTE", "ACTION_REACHABLE"}) > 0) {
    text += " It can change the database.";
  } else if (inspection.is_action_role) {
    const Names functions(inspection.action_functions.begin(), inspection.action_functions.end());
    text +=
        fmt::format(" It can write only to the ledger, which it can also read, and through {}.", base::join(functions));
  } else {
    text += " It has no privilege to write.";
  }
  if (const std::size_t functions = findings.count({"DEFINER_FUNCTION"}))
    text += fmt::format(" It can call {} with another role's rights.", counted(functions, "function"));
  if (!inspection.catalog.tenant) return text + " No tenant is configured.";
  const bool has_a_way =
      findings.count({"BYPASSRLS", "SKIPS_ROW_SECURITY", "OPEN_POLICY", "TENANT_LEAK", "NO_TENANT_FILTER"}) > 0;
  return text + (has_a_way ? " Tenants are not kept apart." : " No way past the tenant's rows was found.");
}

// SQL that narrows a role would break an application that connects as it.
void withhold_sql_from_a_shared_role(Inspection& inspection) {
  Findings& findings = inspection.findings;
  std::string sign = inspection.sign_of_other_use;
  const bool can_write = findings.count({"WRITE_PRIVILEGE", "OWNERSHIP", "MEMBERSHIP", "ROLE_ATTRIBUTE", "BYPASSRLS",
                                         "ACTION_REACHABLE", "DEFINER_FUNCTION"}) > 0;
  if (sign.empty() && can_write && !inspection.is_set_up_for_us)
    sign = "can do more than read, and lacks the settings that `grants` gives";
  const auto has_sql = [](const Finding& finding) { return !finding.sql.empty(); };
  if (sign.empty() || std::ranges::none_of(findings.all, has_sql)) return;
  for (Finding& finding : findings.all) finding.sql.clear();
  findings.warning(
      "SHARED_ROLE", inspection.role,
      fmt::format("{} {}, so an application may depend on it, and no SQL is given that would change it. {}",
                  inspection.role, sign, use_a_new_role));
}

class DatabaseCheck {
 public:
  DatabaseCheck(const policy::Catalog& catalog, const base::Environment& environment, const Progress& progress)
      : catalog_(catalog), environment_(environment), progress_(progress) {}

  Report run(std::vector<Finding> of_the_server) {
    Report report{.findings = std::move(of_the_server), .reach = "What the role can reach is not known."};
    bool has_finished = false;
    try {
      std::string reach = inspect(service::target_of(catalog_, environment_), catalog_, false);
      if (!catalog_.actions.empty()) reach += inspect_action_role();
      check_mask_key(catalog_, environment_, findings_);
      check_statements(catalog_, environment_, findings_);
      report.reach = std::move(reach);
      has_finished = true;
    } catch (const base::Error& error) {
      findings_.error(std::string(name_of(error.code)), "connection",
                      error.message + ' ' + (error.code == base::Code::busy ? error.hint : "The cause is on stderr."));
    }
    for (Finding& finding : findings_.all) {
      finding.database = catalog_.name;
      report.findings.push_back(std::move(finding));
    }
    if (has_finished) set_accepted_apart(catalog_, report);
    return report;
  }

 private:
  // Returns what the role can reach.
  std::string inspect(const database::Target& target, const policy::Catalog& catalog, bool is_action_role) {
    std::string reach;
    with_connection(target, [&](database::Connection& connection) {
      Findings findings;
      const ViewReader reader(connection, catalog, progress_);
      Inspection inspection{connection, catalog, findings, reader, read_relations(connection, catalog, progress_)};
      inspection.needs = needs_of_catalog(connection, catalog, inspection.relations);
      inspection.tenant = service::local_tenant(catalog, environment_);
      inspection.tenant_columns = reader.tenant_columns();
      inspection.is_action_role = is_action_role;
      inspection.sights_of_previews = sights_of_previews_;
      // Isolation comes before any other use of a tenant, while the connection has never had the setting.
      for (const auto part : {check_role, check_actions, check_privileges, check_row_security, check_visible_rows,
                              check_tenant_isolation, check_doubts, check_catalog, check_rules, check_reading,
                              check_keys, check_joins, check_settings, check_upkeep}) {
        part(inspection);
      }
      if (connection.is_in_the_clear()) {
        findings.warning(
            "UNENCRYPTED", inspection.role,
            "The connection to another host is not encrypted. Add sslmode=verify-full to the connection string.");
      }
      sights_of_previews_ = inspection.sights_of_previews;
      withhold_sql_from_a_shared_role(inspection);
      reach = describe_reach(inspection);
      for (Finding& finding : findings.all) findings_.add(std::move(finding));
    });
    return reach;
  }

  std::string inspect_action_role() {
    const std::string& variable = catalog_.action_connection.url_env;
    if (!environment_[variable].empty()) {
      return ' ' + inspect(service::action_target_of(catalog_, environment_), catalog_of_previews(catalog_), true);
    }
    findings_.warning("NO_ACTION_ROLE", variable, variable + " is not set, so the role for actions was not checked.");
    return "";
  }

  const policy::Catalog& catalog_;
  const base::Environment& environment_;
  const Progress& progress_;
  std::map<std::string, database::Sight> sights_of_previews_;
  Findings findings_;
};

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

Report check(const settings::Configuration& configuration, const Progress& progress) {
  Report whole;
  Names reaches;
  for (const policy::Catalog& catalog : configuration.catalogs) {
    // The server's own findings go with the first catalog, which has its settings and may accept them.
    const bool is_first = &catalog == &configuration.catalogs.front();
    Report part = DatabaseCheck(catalog, configuration.settings.environment, progress)
                      .run(is_first ? check_server(configuration) : std::vector<Finding>());
    std::ranges::move(part.findings, std::back_inserter(whole.findings));
    std::ranges::move(part.accepted, std::back_inserter(whole.accepted));
    reaches.push_back(configuration.catalogs.size() > 1 ? catalog.name + ": " + part.reach : part.reach);
  }
  whole.reach = base::join(reaches, " ");
  std::ranges::stable_sort(whole.findings, {}, &Finding::severity);
  return whole;
}

}  // namespace admin
