// Row-level security with no policy for the role gives no error: every count is 0.

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/check/tenant_policy.h"
#include "server/admin/relations/policy_settings.h"
#include "server/admin/relations/rule_needs.h"

namespace admin {
namespace {

class VisibleRows {
 public:
  explicit VisibleRows(Inspection& inspection) : inspection_(inspection) {}

  void visit(const Relation& relation, const Id& reader, bool is_read_by_a_policy) {
    if (!seen_.emplace(relation.id, reader, is_read_by_a_policy).second) return;
    const Relations& relations = inspection_.relations;
    if (relation.kind == 'v') {
      const Id& next_reader = relation.is_invoker ? relations.role : relation.owner;
      for (const auto& [id, columns] : relation.reads) visit(relations.by_id.at(id), next_reader, is_read_by_a_policy);
    }
    if (!relation.has_row_security || relation.exempt_readers.contains(reader)) return;

    bool is_admitted = false;
    for (const Policy& policy : relation.policies) {
      if (!policy.applies_to.contains(reader)) continue;
      const bool is_false = policy.condition == "false";
      if (!policy.is_permissive && is_false) {
        report(relation, "its reader", fmt::format(" The restrictive policy {} is always false.", policy.name));
        return;
      }
      if (policy.is_permissive && !is_false) is_admitted = true;
      for (const auto& [id, columns] : policy.reads) visit(relations.by_id.at(id), reader, true);
    }
    // A table that a policy reads and that is closed to all is as empty for the application as for us.
    if (is_admitted || (is_read_by_a_policy && relation.policies.empty())) return;
    if (reader == relations.role) {
      report_for_our_role(relation);
    } else {
      report(relation, "the owner of a view that reads it",
             " Give that owner a policy, or make the view security_invoker.");
    }
  }

 private:
  void report(const Relation& table, const std::string& reader, const std::string& advice, std::string sql = {}) {
    inspection_.findings.error(
        inspection_.is_action_role ? "ACTION_SETUP" : "NO_VISIBLE_ROWS", table.sql_name(),
        fmt::format("No policy on {} lets {} see a row, so it reads as empty.{}", table.sql_name(), reader, advice),
        std::move(sql));
  }

  void report_for_our_role(const Relation& table) {
    const std::string& role = inspection_.role;
    const Names models = roles_to_follow(table);
    if (models.size() == 1) {
      report(table, role, fmt::format(" Add the role to the policies of {}.", models[0]),
             extend_policies(table, models[0]));
    } else if (!models.empty()) {
      report(table, role,
             fmt::format(
                 " Choose whose rows it should see ({}), and add it to all that role's policies with ALTER POLICY.",
                 base::join(models)));
    } else if (inspection_.catalog.tenant) {
      report(table, role, " Give it a policy that reads " + inspection_.catalog.tenant->setting + '.',
             create_tenant_policy(inspection_, table, PolicyKind::permissive));
    } else {
      report(table, role,
             as_a_choice(
                 "shows the role every row",
                 fmt::format("CREATE POLICY {} ON {} FOR SELECT TO {} USING (true);",
                             policy::quote_identifier("all_rows_" + inspection_.role_name), table.sql_name(), role)));
    }
  }

  // The roles whose view of the table ours could share. With tenants, that is never an administrator's view.
  Names roles_to_follow(const Relation& table) {
    Names roles;
    for (const Policy& policy : table.policies) {
      if (!policy.is_permissive || policy.condition == "false") continue;
      // Supabase's role for a user who has signed in.
      if (base::contains(policy.roles, "authenticated")) return {"authenticated"};
      if (inspection_.catalog.tenant && !reads_the_tenant(policy)) continue;
      // Roles that share a policy are one choice, unless another policy tells them apart.
      for (const std::string& role : policy.roles) {
        const auto is_alike = [&](const std::string& known) {
          return extend_policies(table, known) == extend_policies(table, role);
        };
        if (std::ranges::none_of(roles, is_alike)) roles.push_back(role);
      }
    }
    return roles;
  }

  bool reads_the_tenant(const Policy& policy) {
    if (!settings_) settings_.emplace(inspection_.connection);
    return settings_->read_by(policy.condition).contains(base::ascii_lower(inspection_.catalog.tenant->setting));
  }

  // The restrictive ones too and first, or our role would see more than the other does.
  std::string extend_policies(const Relation& table, const std::string& model) const {
    Names statements;
    for (const Policy& policy : table.policies) {
      if (!policy.applies_to_roles.contains(model) || policy.applies_to.contains(inspection_.relations.role)) continue;
      statements.insert(policy.is_permissive ? statements.end() : statements.begin(),
                        fmt::format("ALTER POLICY {} ON {} TO {}, {};", policy::quote_identifier(policy.name),
                                    table.sql_name(), base::join(policy.roles), inspection_.role));
    }
    return base::join(statements, " ");
  }

  Inspection& inspection_;
  std::optional<SettingFinder> settings_;
  std::set<std::tuple<Id, Id, bool>> seen_;
};

}  // namespace

void check_visible_rows(Inspection& inspection) {
  VisibleRows check(inspection);
  for (const Relation* root : read_by(inspection.catalog, inspection.relations)) {
    check.visit(*root, inspection.relations.role, false);
  }
}

}  // namespace admin
