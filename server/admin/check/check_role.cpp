// What the role is, what it belongs to and what it owns.

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/check/inspection.h"
#include "server/admin/grants/grants.h"
#include "server/admin/relations/connection.h"

namespace admin {
namespace {

using database::Row;

// A member with ADMIN OPTION, such as the role's creator, is its administrator and no sign of another use.
constexpr const char* select_role = R"(
SELECT quote_ident(rolname) AS sql_name, rolname AS name, rolsuper AS is_superuser, rolbypassrls AS bypassrls,
       rolcreaterole AS createrole, rolcreatedb AS createdb, rolreplication AS replication,
       (SELECT reset_val <> '0' FROM pg_settings WHERE name = 'statement_timeout') AS has_statement_timeout,
       (SELECT reset_val <> '0' FROM pg_settings WHERE name = 'idle_in_transaction_session_timeout') AS has_idle_timeout,
       (SELECT reset_val = 'on' FROM pg_settings WHERE name = 'default_transaction_read_only') AS is_read_only,
       current_setting('temp_file_limit') <> '-1' AS has_temp_file_limit,
       rolconnlimit >= 0 AS has_connection_limit,
       EXISTS (SELECT FROM pg_auth_members m
               WHERE m.roleid = pg_roles.oid GROUP BY m.member HAVING NOT bool_or(m.admin_option)) AS has_members
FROM pg_roles WHERE rolname = session_user)";

// MEMBER covers both inheritance and SET ROLE.
constexpr const char* select_memberships = R"(
SELECT other.oid::regrole AS name, {} AS leave_group, other.rolname = 'pg_read_all_data' AS reads_all,
       concat_ws(', ', CASE WHEN rolsuper THEN 'SUPERUSER' END, CASE WHEN rolbypassrls THEN 'BYPASSRLS' END,
                 CASE WHEN rolcreaterole THEN 'CREATEROLE' END, CASE WHEN rolcreatedb THEN 'CREATEDB' END,
                 CASE WHEN rolreplication THEN 'REPLICATION' END,
                 CASE WHEN rolname IN ('pg_write_all_data', 'pg_read_server_files', 'pg_write_server_files',
                                       'pg_execute_server_program', 'pg_signal_backend', 'pg_checkpoint', 'pg_maintain',
                                       'pg_create_subscription') THEN 'powers over the server' END) AS powers
FROM pg_roles other WHERE other.rolname <> session_user AND pg_has_role(session_user, other.oid, 'MEMBER') ORDER BY rolname)";

constexpr const char* select_owned = R"(
SELECT other.oid::regrole AS owner, other.rolname = session_user AS is_ours, {} AS leave_group, owned.total,
       array_to_string(owned.names[:5], ', ') AS first_names
FROM pg_roles other, LATERAL (
  SELECT count(*) AS total, array_agg(name ORDER BY name) AS names
  FROM pg_shdepend d, pg_describe_object(d.classid, d.objid, 0) name
  WHERE d.refobjid = other.oid AND d.deptype = 'o' AND d.classid NOT IN ('pg_default_acl'::regclass, 'pg_user_mapping'::regclass)
    AND d.dbid IN (0, (SELECT oid FROM pg_database WHERE datname = current_database())) AND name !~ ' pg_temp') owned
WHERE pg_has_role(session_user, other.oid, 'MEMBER') AND owned.total > 0)";

void check_attributes(Inspection& inspection, const Row& row) {
  Findings& findings = inspection.findings;
  const std::string& role = inspection.role;
  const auto remove = [&](std::string_view attribute) { return fmt::format("ALTER ROLE {} NO{};", role, attribute); };
  if (row.flag("bypassrls"))
    findings.error("BYPASSRLS", role, role + " has BYPASSRLS, so no row-level security applies to it.",
                   remove("BYPASSRLS"));
  for (const char* attribute : {"CREATEROLE", "CREATEDB", "REPLICATION"}) {
    if (row.flag(base::ascii_lower(attribute)))
      findings.error("ROLE_ATTRIBUTE", role, fmt::format("{} has {}.", role, attribute), remove(attribute));
  }
  if (!row.flag("has_statement_timeout"))
    findings.warning("NO_TIMEOUT", role, role + " has no statement_timeout of its own.",
                     set_statement_timeout(inspection.catalog, role));
  if (!row.flag("has_idle_timeout"))
    findings.warning("NO_TIMEOUT", role, role + " has no idle_in_transaction_session_timeout.",
                     set_idle_timeout(inspection.catalog, role));
  if (!row.flag("has_temp_file_limit")) {
    findings.warning("NO_TEMP_LIMIT", role,
                     role +
                         " has no temp_file_limit, so a cheap statement can fill the disk. Setting one takes a "
                         "superuser, or your provider's settings.",
                     set_temp_file_limit(role));
  }
  if (!row.flag("is_read_only") && !inspection.is_action_role) {
    findings.warning("NOT_READ_ONLY", role, role + " is not read-only by default.",
                     fmt::format("ALTER ROLE {} SET default_transaction_read_only = on;", role));
  }
}

bool has_limits_of_grants(const Row& me) {
  return me.flag("has_connection_limit") && me.flag("has_statement_timeout") && me.flag("has_idle_timeout");
}

void check_memberships(Inspection& inspection, database::Transaction& transaction) {
  const std::string& role = inspection.role;
  for (const Row& row : transaction.query(fmt::format(fmt::runtime(select_memberships), revoke_membership))) {
    const std::string group = row.text("name");
    if (const std::string powers = row.text("powers"); !powers.empty()) {
      inspection.findings.error("MEMBERSHIP", group,
                                fmt::format("{} is a member of {}, which has {}.", role, group, powers),
                                row.text("leave_group"));
    }
    if (row.flag("reads_all")) {
      inspection.findings.warning("READS_MORE", group, role + " can read every table, as a member of pg_read_all_data.",
                                  row.text("leave_group"));
    }
  }
}

void check_ownership(Inspection& inspection, database::Transaction& transaction) {
  for (const Row& row : transaction.query(fmt::format(fmt::runtime(select_owned), revoke_membership))) {
    const std::string owner = row.text("owner");
    std::string objects = row.text("first_names");
    if (const std::int64_t more = row.number("total") - 5; more > 0) objects += fmt::format(" and {} more", more);
    if (row.flag("is_ours")) {
      inspection.sign_of_other_use = "owns objects";
      inspection.findings.error(
          "OWNERSHIP", owner,
          fmt::format("{} owns {}. An owner can alter or drop them. {}", owner, objects, use_a_new_role));
    } else {
      inspection.findings.error("OWNERSHIP", owner,
                                fmt::format("{} is a member of {}, which owns {}. An owner can alter or drop them.",
                                            inspection.role, owner, objects),
                                row.text("leave_group"));
    }
  }
}

}  // namespace

void check_role(Inspection& inspection) {
  database::Transaction transaction(inspection.connection, patient);
  const Row me = transaction.query(select_role).at(0);
  inspection.role = me.text("sql_name");
  inspection.role_name = me.text("name");
  inspection.is_superuser = me.flag("is_superuser");
  inspection.bypasses_row_security = me.flag("is_superuser") || me.flag("bypassrls");
  inspection.is_set_up_for_us = inspection.is_action_role ? has_limits_of_grants(me) : me.flag("is_read_only");
  if (me.flag("has_members")) inspection.sign_of_other_use = "has other roles as members";
  if (inspection.is_superuser) {
    inspection.sign_of_other_use = "is a superuser";
    inspection.findings.error("SUPERUSER", inspection.role,
                              fmt::format("{} is a superuser. {}", inspection.role, use_a_new_role));
    return;
  }
  check_attributes(inspection, me);
  check_memberships(inspection, transaction);
  check_ownership(inspection, transaction);
}

}  // namespace admin
