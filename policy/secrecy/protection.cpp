#include "policy/secrecy/protection.h"

#include "base/text.h"
#include "policy/lineage/fallibility.h"
#include "policy/parse/expressions.h"
#include "policy/rewrite/checked_select.h"
#include "policy/rewrite/governed.h"
#include "policy/rewrite/rules.h"
#include "policy/secrecy/doubts.h"

namespace policy {
namespace {

// A policy on one side of a join then decides which rows of the other are left out.
bool joins_rows_under_policies(const Lineage* lineage) {
  return lineage->has_policies_in_force && lineage->is_filtered && lineage->scans.all.size() > 1;
}

// Row-level security on the one relation that it selects from does not count: that has its own protection.
bool rows_depend_on_caller(const Listed& listed) {
  const std::vector<const Lineage*> named = listed.named_by_filter();
  const bool is_only_selected_from = named.size() == 1 && listed.view.where.empty();
  return (listed.facts.lineage && listed.facts.lineage->filter_depends_on_caller) ||
         filter_calls(listed.view, listed.around.catalog.allow.functions) ||
         std::ranges::any_of(listed.lineages(), joins_rows_under_policies) ||
         std::ranges::any_of(named, [&](const Lineage* lineage) {
           return lineage->filter_depends_on_caller || (lineage->policy_reads_setting && !is_only_selected_from);
         });
}

bool can_fail_on_hidden_row(const Listed& listed) {
  bool can_fail = std::ranges::any_of(listed.lineages(), [&](const Lineage* lineage) {
    return lineage->can_fail_on_hidden_row || (listed.view.filters_rows() && lineage->has_fallible_column);
  });
  for_each_filter_node(listed.view, [&](const Node& node) { can_fail |= is_fallible(node); });
  return can_fail;
}

bool has_rule_that_may_fail(const Listed& listed) {
  bool may_fail = can_fail_on_hidden_row(listed) || std::ranges::any_of(listed.lineages(), [](const Lineage* lineage) {
                    return lineage->can_quote_values || lineage->has_fallible_column;
                  });
  for_each_filter_node(listed.view, [&](const Node& node) {
    const bool computes = node.is("FuncCall") || is_arithmetic(node);
    may_fail |= computes && has_node(node, [](const Node& part) { return part.is("ColumnRef"); });
  });
  return may_fail;
}

// The planner would estimate it from the raw values.
bool has_a_test_for_a_mask(const Listed& listed) {
  return std::ranges::any_of(listed.facts.columns, [&](const ColumnFacts& column) {
    const Mask* mask = listed.view.mask_on(column.name);
    return mask != nullptr && !mask->expression.empty() && column.type->base_name == "boolean";
  });
}

// Whether it has at most one column between any two connectives, which is then a plain one of the table.
bool tests_single_columns(const Node& condition, const ViewFacts& facts) {
  if (condition.is("BoolExpr"))
    return std::ranges::all_of(condition["args"], [&](const Node& part) { return tests_single_columns(part, facts); });
  int columns = 0;
  return !has_node(condition, [&](const Node& node) {
    if (!node.is("ColumnRef")) return false;
    const auto column = std::ranges::find(facts.columns, node["fields"].last_name(), &ColumnFacts::name);
    return ++columns > 1 || column == facts.columns.end() || !column->storage.is_stored;
  });
}

// The planner finds equalities in more forms than could be listed, so this asks only where it cannot find any.
bool may_equate_columns(const Listed& listed) {
  const Lineage* lineage = listed.facts.lineage.get();
  return lineage == nullptr || !listed.view.sql.empty() || lineage->is_filtered || lineage->policy_compares_columns ||
         !tests_single_columns(where_of(listed.view), listed.facts);
}

bool joins_groups(const Listed& listed) {
  const std::vector<const Lineage*> sources = listed.row_sources();
  bool has_groups = std::ranges::any_of(sources, &Lineage::merges_rows);
  for_each_filter_node(listed.view, [&](const Node& node) {
    has_groups |= node["groupClause"] || node["distinctClause"] || node.is("WindowDef");
  });
  return has_groups && (sources.size() > 1 || std::ranges::any_of(sources, &Lineage::has_join));
}

// Whether the caller can read, from listed tables, every row and column that this view of the database reads.
bool reads_only_what_is_shown(const Listed& listed) {
  const Catalog& catalog = listed.around.catalog;
  const Lineage& lineage = *listed.facts.lineage;
  if (!listed.facts.is_plain_view || !catalog.free_form_sql || lineage.filter_depends_on_caller ||
      lineage.has_unknown_source || lineage.reads_policies_as_an_owner) {
    return false;
  }
  return std::ranges::all_of(lineage.tables, [&](const Name& table) {
    const View* entry = catalog.views.entry_for(table);
    if (entry == nullptr) return false;
    const ViewFacts& facts = listed.around.facts_of(*entry);
    if (!facts.exists || facts.is_plain_view || std::ranges::none_of(facts.columns, &ColumnFacts::readable))
      return false;
    const Protection protection = protection_of(*entry, facts, listed.around);
    if (protection.needs_barrier || protection.open_doubt() != nullptr) return false;
    if (catalog.tenant && leaks_tenants(*entry, facts)) return false;
    return std::ranges::all_of(lineage.columns_read, [&](const RelationColumn& read) {
      return read.relation != table || Listed{*entry, facts, listed.around}.shows_raw(read.column);
    });
  });
}

}  // namespace

std::vector<const Lineage*> Listed::row_sources() const {
  if (!view.sql.empty()) return named_by_filter();
  return facts.lineage ? std::vector{facts.lineage.get()} : std::vector<const Lineage*>();
}

std::vector<const Lineage*> Listed::named_by_filter() const {
  std::vector<const Lineage*> lineages;
  for_each_filter_node(view, [&](const Node& node) {
    if (const Lineage* lineage = lineage_at(node)) lineages.push_back(lineage);
  });
  return lineages;
}

std::vector<const Lineage*> Listed::lineages() const {
  std::vector<const Lineage*> all = named_by_filter();
  if (facts.lineage) all.push_back(facts.lineage.get());
  return all;
}

const Lineage* Listed::lineage_at(const Node& mention) const {
  if (!facts.governed || !mention.is("RangeVar")) return nullptr;
  const auto use = view.rules->statement.view_of.find(&mention);
  return use == view.rules->statement.view_of.end() ? nullptr
                                                    : facts.governed->relations.at(use->second)->lineage.get();
}

Resolution Listed::resolved_rules() const {
  return {view.rules->statement,
          *view.rules->ungoverned,
          {.views = facts.governed->relations, .outside = facts.governed->outside}};
}

TenantFilter Listed::tenant_filter() const {
  if (!around.catalog.tenant) return {};
  return filter_calls(view, around.catalog.allow.functions) ? around.tenant_facts().filter
                                                            : TenantFilter{around.catalog.tenant->setting};
}

bool Listed::shows_raw(const std::string& name) const {
  const auto column = std::ranges::find(facts.columns, name, &ColumnFacts::name);
  return column != facts.columns.end() && column->readable && view.mask_on(name) == nullptr;
}

bool Listed::is_not_granted(const RelationColumn& column) const {
  const View* entry = around.catalog.views.entry_for(column.relation);
  if (entry == nullptr) return false;
  const std::vector<ColumnFacts>& columns = around.relation_of(*entry).columns;
  const auto found = std::ranges::find(columns, column.column, &ColumnFacts::name);
  if (found != columns.end()) return !found->readable && !found->storage.is_key;
  return column.column.empty() && !std::ranges::all_of(columns, &ColumnFacts::readable);
}

// The name alone is not enough: `email` may be the tenant in one table, and a contact's in another.
bool Listed::holds_only_the_tenant(const RelationColumn& column) const {
  if (!around.catalog.tenant) return false;
  const TenantColumns& tenant = around.tenant_facts().columns;
  if (!tenant.direct.contains(column.column)) return false;
  const Reaches reaches(scans(), tenant);
  for (std::size_t i = 0; i < scans().all.size(); ++i) {
    const bool is_tied = reaches.is_tie({i, column.column}) || (column.column == "tenant_id" && reaches.is_own(i));
    if (scans().all[i].table == column.relation && !is_tied) return false;
  }
  return true;
}

Protection protection_of(const View& view, const ViewFacts& facts, const Surroundings& surroundings) {
  const Listed listed{view, facts, surroundings};
  const std::vector<const Lineage*> sources = listed.row_sources();
  Protection protection{.has_policies = std::ranges::any_of(sources, &Lineage::has_policies_in_force)};
  const bool is_filtered =
      std::ranges::any_of(sources, [](const Lineage* each) { return each->is_filtered || each->yields_to_conditions; });
  const bool can_quote = std::ranges::any_of(sources, &Lineage::can_quote_values);
  const bool has_secrets = view.filters_rows() || ((is_filtered || can_quote) && !reads_only_what_is_shown(listed));
  protection.needs_barrier = (has_secrets && (is_filtered || view.filters_rows())) || has_a_test_for_a_mask(listed);
  protection.has_secret_group_sizes =
      std::ranges::any_of(sources, &Lineage::merges_rows) && view.sql.empty() && !reads_only_what_is_shown(listed);
  protection.can_quote_hidden_values =
      view.filters_rows() || !view.masks.empty() || (can_quote && (has_secrets || protection.has_policies));
  protection.can_fail_on_hidden_row = protection.hides_rows() && can_fail_on_hidden_row(listed);
  protection.has_rule_that_may_fail = has_rule_that_may_fail(listed);

  if (!view.barrier && protection.needs_barrier) {
    protection.needs_barrier = rows_depend_on_caller(listed);
    if (protection.needs_barrier) {
      protection.doubts.push_back({"BARRIER_NEEDED",
                                   view.name + " has `barrier: false`, but which rows it gives depends on the caller.",
                                   "Remove `barrier: false` from its entry."});
    }
  }
  protection.may_equate_columns = protection.hides_rows() && may_equate_columns(listed);
  add_revealing_indexes(listed, protection);
  protection.hidden_row_can_break_a_tie = protection.needs_barrier && hidden_row_can_break_a_tie(listed);
  protection.joins_groups = joins_groups(listed);
  protection.filters_after_scan = protection.needs_barrier && filters_after_scan(listed);
  if (std::ranges::any_of(listed.lineages(), &Lineage::is_distributed)) {
    protection.doubts.push_back({"CITUS_TABLE",
                                 view.name + " reads a table of Citus, whose workers get neither the tenant nor the "
                                             "time zone, and whose costs are not known.",
                                 "List a materialized view of it."});
  }
  add_tenant_doubts(listed, protection.doubts);
  add_ways_around_rules(listed, protection.doubts);
  for (Doubt& doubt : protection.doubts) doubt.is_accepted |= surroundings.catalog.accepts(doubt.code, view.name);
  return protection;
}

}  // namespace policy
