// The parts of `check`, and what they share.
#pragma once

#include "server/admin/check/findings.h"
#include "server/admin/check/view_reader.h"
#include "server/admin/relations/needs.h"
#include "server/database/connection/connection.h"
#include "server/database/inspect/action_doubt.h"

namespace admin {

struct Inspection {
  database::Connection& connection;
  const policy::Catalog& catalog;
  Findings& findings;
  const ViewReader& reader;
  Relations relations;
  Needs needs;
  std::string tenant;                    // From the environment; may be empty.
  std::set<std::string> tenant_columns;  // The names of the columns that say whose a row is.
  std::string role;                      // Spelled for SQL.
  std::string role_name;
  bool is_action_role = false;
  std::set<std::string> action_functions;
  std::map<std::string, database::Sight> sights_of_previews;  // The reading role's, by the action's name.
  std::string ledger;                                         // Spelled for SQL; only for the role for actions.
  bool is_superuser = false;
  bool bypasses_row_security = false;
  bool is_set_up_for_us = false;  // It has the settings that `grants` gives.
  std::string sign_of_other_use;  // Why it may be an application's role, such as "owns objects".
  std::set<Id> known_to_leak;     // Listed views and tables whose row-level security has a finding.
};

// Sets the role's own fields of the inspection, so it comes first.
void check_role(Inspection& inspection);
// Sets its functions and ledger, so it comes next.
void check_actions(Inspection& inspection);
void check_privileges(Inspection& inspection);
void check_catalog(Inspection& inspection);
void check_row_security(Inspection& inspection);
void check_visible_rows(Inspection& inspection);
void check_tenant_isolation(Inspection& inspection);
void check_doubts(Inspection& inspection);
// These come after the catalog's part, which finds the grants that are missing.
void check_rules(Inspection& inspection);
void check_reading(Inspection& inspection);
void check_keys(Inspection& inspection);
void check_joins(Inspection& inspection);
void check_upkeep(Inspection& inspection);
void check_settings(Inspection& inspection);

// These need no connection of their own. The first runs each statement through the pipeline.
void check_statements(policy::Catalog catalog, const base::Environment& environment, Findings& findings);
void check_mask_key(const policy::Catalog& catalog, const base::Environment& environment, Findings& findings);
void check_texts(const settings::Configuration& configuration, Findings& findings);

// Whether the rows that a caller would get can be sampled: with a tenant, only as a real one and under its policies.
bool can_sample_rows(const Inspection& inspection);

// Tenants that no one has, for a column of any integer or text type and for a uuid.
inline const Names made_up_tenants{"-32767", "00000000-0000-4000-8000-000000000bad"};

constexpr std::string_view use_a_new_role = "Give this server a role of its own: `grants --role NAME` prints the SQL.";
constexpr std::string_view takes_from_public = "takes the privilege from every role that has it only through PUBLIC";

// The SQL that cuts our role off from the role `other.oid`, as an expression of a query.
constexpr const char* revoke_membership = R"(
  (SELECT string_agg(DISTINCT format('REVOKE %s FROM %I;', m.roleid::regrole, session_user), ' ') FROM pg_auth_members m
   WHERE pg_get_userbyid(m.member) = session_user AND pg_has_role(m.roleid, other.oid, 'MEMBER')))";

}  // namespace admin
