// Whether row-level security holds behind each listed view.

#include <fmt/core.h>

#include <algorithm>

#include "server/admin/check/inspection.h"
#include "server/admin/relations/connection.h"
#include "server/admin/relations/definitions.h"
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

void report_gap(Inspection& inspection, const database::RowSecurityGap& gap) {
  constexpr const char* or_exempt =
      "If it is meant for every tenant, give it `bypasses_rls: true`; else remove it from the catalog.";
  std::string how;
  std::string sql;
  switch (gap.cause) {
    case Cause::owner_rights:
      how = fmt::format("{} reads it with its owner's rights, as it is not security_invoker.", gap.through);
      sql = set_invoker(inspection, gap.through);
      break;
    case Cause::own_rights:
      if (inspection.bypasses_row_security) return;
      how = "the role has its owner's rights.";
      sql = fmt::format("ALTER TABLE {} FORCE ROW LEVEL SECURITY;", gap.table);
      break;
    case Cause::stored_rows:
      how = fmt::format("a materialized view stores its rows. {}", or_exempt);
      break;
    case Cause::inheritance:
      how = fmt::format("it reads the parent or partition {}, which needs policies of its own.", gap.through);
      sql = fmt::format("ALTER TABLE {} ENABLE ROW LEVEL SECURITY;", gap.through);
      break;
    case Cause::definer_function:
      how = "that function is SECURITY DEFINER.";
      sql = fmt::format("ALTER FUNCTION {} SECURITY INVOKER;", gap.table);
      break;
  }
  inspection.known_to_leak.insert(gap.relation_id);
  inspection.findings.add({inspection.catalog.tenant ? Finding::Severity::error : Finding::Severity::warning,
                           "SKIPS_ROW_SECURITY", inspection.relations.by_id.at(gap.relation_id).sql_name(),
                           fmt::format("{} skips row-level security at {}: {}",
                                       inspection.relations.by_id.at(gap.relation_id).sql_name(), gap.table, how),
                           sql});
}

void check_policies(Inspection& inspection, const Relation& table, const Id& reader) {
  if (!table.has_row_security) {
    if (table.policies.empty()) return;
    inspection.known_to_leak.insert(table.id);
    return inspection.findings.add(
        {inspection.catalog.tenant ? Finding::Severity::error : Finding::Severity::warning, "OPEN_POLICY",
         table.sql_name(),
         table.sql_name() + " has policies, but row-level security is off, so every row gets through.",
         fmt::format("ALTER TABLE {} ENABLE ROW LEVEL SECURITY;", table.sql_name())});
  }
  const auto restricts = [&](const Policy& policy) {
    return !policy.is_permissive && policy.applies_to.contains(reader) && !is_always_true(policy.condition);
  };
  if (std::ranges::any_of(table.policies, restricts)) return;
  for (const Policy& policy : table.policies) {
    if (!policy.is_permissive || !policy.applies_to.contains(reader) || !is_always_true(policy.condition)) continue;
    inspection.known_to_leak.insert(table.id);
    inspection.findings.error(
        "OPEN_POLICY", table.sql_name(),
        fmt::format(
            "The policy {} on {} lets every row through. If that is meant, give its views `bypasses_rls: true`.",
            policy.name, table.sql_name()),
        fmt::format("DROP POLICY {} ON {};", policy::quote_identifier(policy.name), table.sql_name()));
  }
}

void check_barriers(Inspection& inspection, const policy::View& view, const Relation& root) {
  if (inspection.catalog.tenant && view.bypasses_rls && root.kind == 'v' && !root.is_barrier) {
    inspection.known_to_leak.insert(root.id);
    return inspection.findings.error(
        "SKIPS_ROW_SECURITY", view.name,
        view.name + " has bypasses_rls, but is not security_barrier: a failing cast could quote another tenant's row.",
        set_barrier(root));
  }
  walk_behind(inspection.relations, root, [&](const Relation& relation, const Id&) {
    if (relation.kind != 'v' || relation.is_barrier) return false;
    if (filters_rows(relation)) {
      inspection.findings.warning(
          "NO_BARRIER", relation.sql_name(),
          relation.sql_name() +
              " filters rows without security_barrier: a failing cast could quote a row that it hides.",
          set_barrier(relation));
    }
    return true;
  });
}

}  // namespace

void check_row_security(Inspection& inspection) {
  std::vector<Id> bound;
  for (const policy::View& view : inspection.catalog.views) {
    const Relation* root = inspection.relations.find(view);
    if (root == nullptr) continue;
    check_barriers(inspection, view, *root);
    if (view.bypasses_rls) continue;
    bound.push_back(root->id);
    walk_behind(inspection.relations, *root, [&](const Relation& relation, const Id& reader) {
      if (!inspection.is_superuser) check_policies(inspection, relation, reader);
      return relation.kind == 'v';
    });
  }
  database::Transaction transaction(inspection.connection, patient);
  for (const database::RowSecurityGap& gap : database::find_row_security_gaps(transaction, bound))
    report_gap(inspection, gap);
}

}  // namespace admin
