// Whether row-level security holds behind each listed view.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "server/admin/check/tenant_policy.h"
#include "server/admin/relations/connection.h"
#include "server/admin/relations/definitions.h"
#include "server/admin/relations/rule_needs.h"
#include "server/database/inspect/row_security.h"

namespace admin {
namespace {

using Cause = database::RowSecurityGap::Cause;

std::string set_barrier(const Relation& view) {
  return fmt::format("ALTER VIEW {} SET (security_barrier = true);", view.sql_name());
}

// With the grants that it will then need.
std::string set_invoker(const Inspection& inspection, const std::string& name) {
  std::string sql = fmt::format("ALTER VIEW {} SET (security_invoker = true);", name);
  const auto id = inspection.relations.ids_by_name.find(name);
  if (id == inspection.relations.ids_by_name.end()) return sql;
  const Relation& view = inspection.relations.by_id.at(id->second);
  for (const auto& [behind, columns] : needs_of(inspection.relations, {&view}, &view).columns) {
    sql += ' ' + grant_columns(inspection.relations.by_id.at(behind), columns, inspection.role);
  }
  return sql;
}

std::string enable_row_security(const std::string& table) {
  return as_a_choice("hides the table's rows from every role that has no policy on it",
                     fmt::format("ALTER TABLE {} ENABLE ROW LEVEL SECURITY;", table));
}

// Every fix here changes what other roles see, so none is a finding's `sql`.
std::string cause_and_fix(const Inspection& inspection, const database::RowSecurityGap& gap) {
  switch (gap.cause) {
    case Cause::owner_rights:
      if (inspection.connection.server_version() < 150000) {
        return gap.through +
               " reads it with its owner's rights, and security_invoker needs PostgreSQL 15. List the table itself, or "
               "a view whose owner the policies bind.";
      }
      return gap.through + " reads it with its owner's rights, as it is not security_invoker." +
             as_a_choice("makes every role that reads the view need rights on what lies behind it",
                         set_invoker(inspection, gap.through));
    case Cause::own_rights:
      return fmt::format("the role has its owner's rights. {}", use_a_new_role);
    case Cause::stored_rows:
      return "a materialized view stores its rows. If it is meant for every tenant, give it `bypasses_rls: true`; else "
             "remove it from the catalog.";
    case Cause::inheritance:
      return fmt::format("it reads the parent or partition {}, which needs policies of its own.{}", gap.through,
                         enable_row_security(gap.through));
    case Cause::definer_function:
      return "that function is SECURITY DEFINER." +
             as_a_choice("makes it run with each caller's own rights",
                         fmt::format("ALTER FUNCTION {} SECURITY INVOKER;", gap.table));
  }
  throw std::logic_error("a gap of an unknown cause");
}

Finding::Severity error_with_tenants(const Inspection& inspection) {
  return inspection.catalog.tenant ? Finding::Severity::error : Finding::Severity::warning;
}

void report_gap(Inspection& inspection, const database::RowSecurityGap& gap) {
  if (gap.cause == Cause::own_rights && inspection.bypasses_row_security) return;
  const std::string view = inspection.relations.by_id.at(gap.relation_id).sql_name();
  inspection.known_to_leak.insert(gap.relation_id);
  inspection.findings.add(
      {error_with_tenants(inspection), "SKIPS_ROW_SECURITY", view,
       fmt::format("{} skips row-level security at {}: {}", view, gap.table, cause_and_fix(inspection, gap))});
}

void check_policies(Inspection& inspection, const Relation& table, const Id& reader) {
  if (table.policies.empty()) return;
  const std::string name = table.sql_name();
  if (!table.has_row_security) {
    inspection.known_to_leak.insert(table.id);
    inspection.findings.add({error_with_tenants(inspection), "OPEN_POLICY", name,
                             name + " has policies, but row-level security is off, so every row gets through." +
                                 enable_row_security(name)});
    return;
  }
  const auto restricts = [&](const Policy& policy) {
    return !policy.is_permissive && policy.applies_to.contains(reader) && !is_always_true(policy.condition);
  };
  if (std::ranges::any_of(table.policies, restricts)) return;
  for (const Policy& policy : table.policies) {
    if (!policy.is_permissive || !policy.applies_to.contains(reader) || !is_always_true(policy.condition)) continue;
    inspection.known_to_leak.insert(table.id);
    inspection.findings.error(
        "OPEN_POLICY", name,
        fmt::format("The policy {} on {} lets every row through. If that is meant, list this finding under "
                    "`check.accept`; if not, give {} a restrictive policy.",
                    policy.name, name, inspection.role),
        reader == inspection.relations.role ? create_tenant_policy(inspection, table, PolicyKind::restrictive) : "");
  }
}

void check_barriers(Inspection& inspection, const policy::View& view, const Relation& root) {
  if (inspection.catalog.tenant && view.bypasses_rls && root.lineage.is_filtered && !root.is_barrier) {
    inspection.known_to_leak.insert(root.id);
    inspection.findings.error(
        "SKIPS_ROW_SECURITY", view.name,
        view.name + " has bypasses_rls, but is not security_barrier: a failing cast could quote another tenant's row.",
        set_barrier(root));
    return;
  }
  const policy::Protection* protection = inspection.reader.protection_of(view);
  if (protection == nullptr || !protection->needs_barrier) return;
  walk_behind(inspection.relations, root, [&](const Relation& relation, const Id&) {
    if (relation.kind != 'v' || relation.is_barrier) return false;
    if (filters_rows(relation)) {
      inspection.findings.warning(
          "NO_BARRIER", relation.sql_name(),
          relation.sql_name() +
              " filters rows without security_barrier, so only this server's own barrier keeps a failing cast from "
              "quoting a row that it hides. If those rows are no secret, give its entry `barrier: false`.",
          set_barrier(relation));
    }
    return true;
  });
}

}  // namespace

void check_row_security(Inspection& inspection) {
  std::vector<Id> bound;
  std::set<std::pair<Id, Id>> seen;  // Many views may stand on one table.
  const auto check_bound = [&](const Relation& root) {
    base::add_once(bound, root.id);
    walk_behind(inspection.relations, root, [&](const Relation& relation, const Id& reader) {
      if (!seen.emplace(relation.id, reader).second) return false;
      if (!inspection.is_superuser) check_policies(inspection, relation, reader);
      return relation.kind == 'v';
    });
  };
  for (const policy::View& view : inspection.catalog.views) {
    for (const Relation* relation : bound_behind_rules(view, inspection.relations)) check_bound(*relation);
    const Relation* root = inspection.relations.find(view);
    if (root == nullptr) continue;
    // A `where` puts a barrier of its own around a view.
    if (view.where.empty()) check_barriers(inspection, view, *root);
    if (!view.bypasses_rls) check_bound(*root);
  }
  database::Transaction transaction(inspection.connection, patient);
  for (const database::RowSecurityGap& gap : database::find_row_security_gaps(transaction, bound))
    report_gap(inspection, gap);
}

}  // namespace admin
