// The parts of `check`, and what they share.
#pragma once

#include "server/admin/check/check.h"
#include "server/admin/relations/needs.h"
#include "server/database/connection/connection.h"

namespace admin {

class Findings {
 public:
  void error(std::string code, std::string subject, std::string message, std::string sql = {}) {
    add({Finding::Severity::error, std::move(code), std::move(subject), std::move(message), std::move(sql)});
  }
  void warning(std::string code, std::string subject, std::string message, std::string sql = {}) {
    add({Finding::Severity::warning, std::move(code), std::move(subject), std::move(message), std::move(sql)});
  }
  void add(Finding finding) {
    if (messages_.insert(finding.message).second) all.push_back(std::move(finding));
  }

  std::vector<Finding> all;

 private:
  std::set<std::string> messages_;
};

struct Inspection {
  database::Connection& connection;
  const policy::Catalog& catalog;
  Findings& findings;
  Relations relations;
  Needs needs;
  std::string tenant;  // From the environment; may be empty.
  std::string role;    // Spelled for SQL.
  bool is_action_role = false;
  std::set<std::string> action_functions;
  std::string ledger;  // Spelled for SQL; only for the role for actions.
  bool is_superuser = false;
  bool bypasses_row_security = false;
  std::set<Id> known_to_leak;  // Listed views and tables whose row-level security has a finding.
};

// Sets the role's own fields of the inspection, so it comes first.
void check_role(Inspection& inspection);
// Sets its functions and ledger, so it comes next.
void check_actions(Inspection& inspection);
void check_privileges(Inspection& inspection);
void check_catalog(Inspection& inspection);
void check_row_security(Inspection& inspection);
void check_tenant_isolation(Inspection& inspection);

// These need no connection of their own. The first runs each statement through the pipeline.
void check_statements(policy::Catalog catalog, const base::Environment& environment, Findings& findings);
void check_texts(const settings::Configuration& configuration, Findings& findings);

// Tenants that no one has, for a column of any integer or text type and for a uuid.
inline const Names made_up_tenants{"-32767", "00000000-0000-4000-8000-000000000bad"};

// The SQL that cuts our role off from the role `other.oid`, as an expression of a query.
constexpr const char* revoke_membership = R"(
  (SELECT string_agg(DISTINCT format('REVOKE %s FROM %I;', m.roleid::regrole, session_user), ' ') FROM pg_auth_members m
   WHERE pg_get_userbyid(m.member) = session_user AND pg_has_role(m.roleid, other.oid, 'MEMBER')))";

}  // namespace admin
