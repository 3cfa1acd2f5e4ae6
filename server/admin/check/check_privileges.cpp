// What has been granted to the role, to a role that it belongs to, or to PUBLIC.

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/check/inspection.h"
#include "server/admin/relations/connection.h"

namespace admin {
namespace {

// Leaves out an owner's own rights, which are a finding already; what initdb grants in the system schemas; what an
// extension lets everyone read; and what lies in a schema that the role cannot use, save a sequence that it can
// advance, for which the OID is enough.
constexpr const char* select_grants = R"(
WITH objects(kind, id, name, namespace, attribute, owner, acl, is_definer) AS (
  SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, oid, oid::regclass::text, relnamespace, NULL::name, relowner, relacl, false
  FROM pg_class WHERE relacl IS NOT NULL
  UNION ALL SELECT 'TABLE', c.oid, c.oid::regclass::text, c.relnamespace, a.attname, c.relowner, a.attacl, false
  FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid WHERE a.attacl IS NOT NULL AND NOT a.attisdropped
  UNION ALL SELECT 'SCHEMA', oid, quote_ident(nspname), 0, NULL, nspowner, nspacl, false FROM pg_namespace
  UNION ALL SELECT 'DATABASE', oid, quote_ident(datname), 0, NULL, datdba, datacl, false FROM pg_database WHERE datname = current_database()
  UNION ALL SELECT 'TABLESPACE', oid, quote_ident(spcname), 0, NULL, spcowner, spcacl, false FROM pg_tablespace
  UNION ALL SELECT 'LARGE OBJECT', oid, oid::text, 0, NULL, lomowner, lomacl, false FROM pg_largeobject_metadata WHERE lomacl IS NOT NULL
  {parameters}
  UNION ALL SELECT 'ROUTINE', oid, oid::regprocedure::text, pronamespace, NULL, proowner, coalesce(proacl, acldefault('f', proowner)), prosecdef
  FROM pg_proc WHERE prosecdef AND prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype) OR pronamespace = 11 AND proacl IS NOT NULL),
closed_schemas AS MATERIALIZED (
  SELECT n.oid FROM pg_namespace n
  WHERE NOT EXISTS (SELECT FROM pg_roles r
                    WHERE pg_has_role(session_user, r.oid, 'MEMBER') AND has_schema_privilege(r.oid, n.oid, 'USAGE')))
SELECT o.kind, o.id, o.name, o.attribute, g.privilege_type AS privilege, o.is_definer, g.is_grantable,
       CASE other.oid WHEN 0 THEN 'PUBLIC' ELSE other.oid::regrole::text END AS grantee,
       CASE WHEN g.grantor <> o.owner THEN g.grantor::regrole::text END AS grantor,
       CASE WHEN other.oid <> 0 AND pg_get_userbyid(other.oid) <> session_user THEN {leave_group} END AS leave_group
FROM objects o, aclexplode(o.acl) g, LATERAL (SELECT g.grantee) other(oid)
WHERE g.grantee <> o.owner AND CASE WHEN g.grantee = 0 THEN true ELSE pg_has_role(session_user, g.grantee, 'MEMBER') END
  AND NOT (o.namespace IN (11, 'information_schema'::regnamespace) AND g.grantee < 16384 AND NOT o.is_definer
           AND (g.privilege_type IN ('SELECT', 'EXECUTE') AND o.name NOT IN ('pg_authid', 'pg_shadow', 'pg_statistic') OR o.name = 'pg_settings'))
  AND g.privilege_type NOT IN ('CONNECT', 'TEMPORARY', 'SET') AND (o.kind, g.privilege_type) <> ('SCHEMA', 'USAGE')
  AND (o.namespace NOT IN (TABLE closed_schemas) OR o.kind = 'SEQUENCE' AND g.privilege_type <> 'SELECT')
  AND NOT (g.grantee = 0 AND g.privilege_type = 'SELECT' AND o.kind IN ('TABLE', 'SEQUENCE')
           AND o.id IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e'))
ORDER BY o.kind, o.name, grantee, grantor, privilege, o.attribute)";

// Since PostgreSQL 15.
constexpr const char* parameter_grants =
    "UNION ALL SELECT 'PARAMETER', oid, parname, 0, NULL, 10, paracl, false FROM pg_parameter_acl";

// The privileges that one grantor gave one grantee on one object.
struct Grant {
  std::string kind;  // Such as TABLE.
  Id id;
  std::string name;
  std::string grantee;
  std::string grantor;      // Empty for the object's owner.
  std::string leave_group;  // The SQL for it, when the grantee is a group.
  bool is_select = false;
  bool is_on_definer_function = false;
  Names privileges;  // Such as "UPDATE (status)".
  std::set<std::string> columns;
  bool is_on_whole = false;
  bool is_grantable = false;

  std::string way() const { return leave_group.empty() && grantee != "PUBLIC" ? "" : " through " + grantee; }

  // What a group was given may be meant for its other members, so the role leaves the group.
  std::string revocation() const {
    if (!leave_group.empty()) return leave_group;
    const std::string sql = fmt::format("REVOKE {} ON {} {} FROM {}{};", base::join(privileges), kind, name, grantee,
                                        is_grantable ? " CASCADE" : "");
    return grantor.empty() ? sql : fmt::format("SET ROLE {}; {} RESET ROLE;", grantor, sql);
  }
};

std::vector<Grant> read_grants(database::Connection& connection) {
  const std::string select =
      fmt::format(fmt::runtime(select_grants), fmt::arg("leave_group", revoke_membership),
                  fmt::arg("parameters", connection.server_version() >= 150000 ? parameter_grants : ""));
  std::map<Names, Grant> grants;
  for (const database::Row& row : database::Transaction(connection, patient).query(select)) {
    const std::string privilege = row.text("privilege");
    const Grant found{.kind = row.text("kind"),
                      .id = row.id("id"),
                      .name = row.text("name"),
                      .grantee = row.text("grantee"),
                      .grantor = row.text("grantor"),
                      .leave_group = row.text("leave_group"),
                      .is_select = privilege == "SELECT",
                      .is_on_definer_function = row.flag("is_definer")};
    const Names key{found.kind, found.name, found.grantee, found.grantor, found.is_select ? "read" : "other"};
    Grant& grant = grants.try_emplace(key, found).first->second;
    if (row.flag("is_grantable")) grant.is_grantable = true;
    if (row.is_null("attribute")) {
      grant.privileges.push_back(privilege);
      grant.is_on_whole = true;
    } else {
      grant.privileges.push_back(fmt::format("{} ({})", privilege, policy::quote_identifier(row.text("attribute"))));
      grant.columns.insert(row.text("attribute"));
    }
  }
  std::vector<Grant> list;
  list.reserve(grants.size());
  for (auto& [key, grant] : grants) list.push_back(std::move(grant));
  return list;
}

// `sql` takes the grant away.
void report_grant(Inspection& inspection, const Grant& grant, Finding::Severity severity, std::string code,
                  const std::string& message, const std::string& sql) {
  Finding finding{severity, std::move(code), grant.name, message};
  if (grant.grantee == "PUBLIC") {
    finding.message += as_a_choice(takes_from_public, sql);
  } else if (grant.is_grantable && grant.leave_group.empty()) {
    finding.message += as_a_choice("also takes it from the roles to which this one passed it on", sql);
  } else {
    finding.sql = sql;
  }
  inspection.findings.add(std::move(finding));
}

void check_read(Inspection& inspection, const Grant& grant) {
  const auto needed = inspection.needs.columns.find(grant.id);
  if (needed == inspection.needs.columns.end()) {
    report_grant(
        inspection, grant, Finding::Severity::warning, "READS_MORE",
        fmt::format("{} can read {}{}, which the catalog does not list.", inspection.role, grant.name, grant.way()),
        grant.revocation());
    return;
  }
  const Relation& relation = inspection.relations.by_id.at(grant.id);
  Names spare;
  for (const Column& column : relation.columns) {
    if ((grant.is_on_whole || grant.columns.contains(column.name)) && !needed->second.contains(column.name))
      spare.push_back(column.name);
  }
  if (spare.empty()) return;
  report_grant(inspection, grant, Finding::Severity::warning, "READS_MORE",
               fmt::format("{} can read columns of {}{} that no listed view needs: {}.", inspection.role, grant.name,
                           grant.way(), base::join(spare)),
               grant.revocation() + ' ' + grant_columns(relation, needed->second, inspection.role));
}

void check_definer_function(Inspection& inspection, const Grant& grant) {
  const std::string message =
      fmt::format("{} can call {}{}, which is SECURITY DEFINER and runs with its owner's rights.", inspection.role,
                  grant.name, grant.way());
  if (inspection.needs.functions.contains(grant.name)) {
    inspection.findings.warning("DEFINER_FUNCTION", grant.name,
                                message + " A listed view needs it: make sure that it is safe with any arguments.");
    return;
  }
  // The role for actions is not read-only, so such a function could write for it.
  const auto severity = inspection.is_action_role ? Finding::Severity::error : Finding::Severity::warning;
  report_grant(inspection, grant, severity, "DEFINER_FUNCTION", message, grant.revocation());
}

bool serves_an_action(const Inspection& inspection, const Grant& grant) {
  if (grant.kind == "ROUTINE") return inspection.action_functions.contains(grant.name);
  return grant.kind == "TABLE" && grant.name == inspection.ledger &&
         std::ranges::all_of(grant.privileges, [](const std::string& privilege) {
           return privilege.starts_with("SELECT") || privilege.starts_with("INSERT") || privilege == "UPDATE (result)";
         });
}

}  // namespace

void check_privileges(Inspection& inspection) {
  if (inspection.is_superuser) return;
  std::set<Id> listed;  // And needed whole.
  for (const Relation* relation : listed_in(inspection.catalog, inspection.relations)) {
    if (!inspection.needs.columns.contains(relation->id)) listed.insert(relation->id);
  }
  for (const Grant& grant : read_grants(inspection.connection)) {
    if (serves_an_action(inspection, grant)) continue;
    if (grant.is_select) {
      if (!listed.contains(grant.id)) check_read(inspection, grant);
    } else if (grant.is_on_definer_function) {
      check_definer_function(inspection, grant);
    } else {
      report_grant(inspection, grant, Finding::Severity::error, "WRITE_PRIVILEGE",
                   fmt::format("{} has {} on {} {}{}.", inspection.role, base::join(grant.privileges),
                               base::ascii_lower(grant.kind), grant.name, grant.way()),
                   grant.revocation());
    }
  }
}

}  // namespace admin
