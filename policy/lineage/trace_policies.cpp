// What a table's row-level security ties, and how it can fail.

#include "base/text.h"
#include "policy/lineage/fallibility.h"
#include "policy/lineage/moved_conditions.h"
#include "policy/lineage/tracer.h"

namespace policy {
namespace {

// The same for a copy of the policy that was typed elsewhere.
void add_without_locations(const StoredNode& node, std::string& text) {
  if (node.key == "location" || node.key.starts_with("stmt_") || node.key.starts_with("list_") ||
      node.key.starts_with("rexpr_list_"))
    return;
  text.append(node.kind).append(node.text).push_back(' ');
  for (const StoredNode& child : node.children) add_without_locations(child, text);
}

}  // namespace

// Which policies bind a view's owner is not known: any that permits might, and one that restricts might not.
void Tracer::add_policies(const StoredRelation& stored, bool as_role, Traced& traced) {
  traced.has_row_security = stored.has_row_security;
  traced.has_policies_in_force = stored.has_row_security && (stored.binds_role || !as_role);
  traced.reads_policies_as_an_owner = stored.has_row_security && !as_role;
  // Those that do not bind the role still say which columns are the tenant's.
  const Traced bare = traced;
  // Whether they bind a reader is asked of the database only along views, and not within a function or a policy.
  const bool may_bind = (as_role && stored.binds_role && within_ != Within::definers_function) ||
                        (stored.has_row_security && within_ == Within::views && !is_for_policies_);
  std::vector<Scan> presumed;
  const auto apply = [&](const std::vector<StoredNode>& conditions, bool is_in_force) {
    if (schema_.tenant_setting.empty()) return;
    Scans tied = traced.scans;
    std::vector<Scan> unused;
    const bool counts = is_in_force && may_bind;
    QueryTracer::ties_of_policies(conditions, bare, for_policies(), as_role, counts ? presumed : unused)
        .apply(tied, {0});
    traced.scans.compared_with_tenant = tied.compared_with_tenant;
    if (counts) traced.scans = std::move(tied);
  };
  const bool binds_role = as_role && stored.binds_role;
  if (binds_role) traced.policies_of_role.insert({stored.name, ""});
  std::vector<StoredNode> permitting;
  for (const StoredPolicy& policy : stored.policies) {
    const std::vector<StoredNode> condition{read_node_tree(policy.condition)};
    traced.policy_reads_setting |= stored.binds_role && for_policies().may_read_setting(condition[0], as_role);
    traced.has_policy_that_filters |=
        traced.policy_reads_setting || (stored.binds_role && policy.applies_to_role && names_a_column(condition[0]));
    traced.goes_around_policies |= traced.has_policy_that_filters && within_ != Within::views && !as_role;
    apply(condition, !policy.is_permissive && (as_role ? policy.applies_to_role : policy.is_for_all_roles));
    if (as_role && !policy.applies_to_role) continue;
    if (binds_role && !policy.is_for_all_roles) {
      std::string text = policy.is_permissive ? "permissive " : "restrictive ";
      add_without_locations(condition[0], text);
      traced.policies_of_role.insert({stored.name, std::move(text)});
    }
    note_settings_in(condition[0]);
    traced.policy_compares_columns |= compares_columns(condition[0]);
    if (traced.has_policies_in_force) add_failures_of_policy(condition[0], as_role, traced);
    if (policy.is_permissive) permitting.push_back(condition[0]);
  }
  traced.goes_around_policies |= !as_role && traced.has_policy_that_filters && may_admit_more_for_others(stored);
  apply(permitting, true);
  // Its ties then rest on theirs, which can be weighed only once all the tenant's columns are known.
  if (traced.scans.all[0].is_isolated()) base::append(traced.scans.all, presumed);
}

// What it looks up has policies and expressions of its own, which run for the rows that it then hides.
void Tracer::add_failures_of_policy(const StoredNode& condition, bool as_role, Traced& traced) {
  traced.can_quote_values |= for_policies().can_quote_column(condition);
  traced.can_fail_on_hidden_row |= traced.has_fallible_column || is_fallible(condition, *this);
  condition.contains([&](const StoredNode& node) {
    const Traced* read = for_policies().read_by(node, as_role);
    if (read == nullptr || read->tables.empty()) return false;
    base::insert_all(traced.policies_of_role, read->policies_of_role);
    traced.can_quote_values |= read->can_quote_values;
    traced.can_fail_on_hidden_row |= read->can_fail_on_hidden_row || read->has_fallible_column;
    return false;
  });
}

// Than for the role, even where they bind those others too.
bool Tracer::may_admit_more_for_others(const StoredRelation& stored) {
  const auto goes_around = [this](const StoredNode& node) {
    const Traced* read = node["relid"] ? for_policies().read_by(node, false) : nullptr;
    return read != nullptr && read->goes_around_policies;
  };
  return std::ranges::any_of(stored.policies, [&](const StoredPolicy& policy) {
    const bool differs =
        policy.is_permissive ? !policy.applies_to_role : policy.applies_to_role && !policy.is_for_all_roles;
    return differs || read_node_tree(policy.condition).contains(goes_around);
  });
}

// A policy may read its own table, or a view of it, which is then traced while that table is not. What comes of that
// must not stand in for the view.
Tracer& Tracer::for_policies() {
  if (is_for_policies_) return *this;
  if (!for_policies_) for_policies_ = std::make_unique<Tracer>(schema_, bodies_);
  for_policies_->is_for_policies_ = true;
  for_policies_->met_ = met_;
  return *for_policies_;
}

}  // namespace policy
