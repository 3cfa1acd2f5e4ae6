#include "policy/lineage/tracer.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/lineage/fallibility.h"
#include "policy/lineage/moved_conditions.h"
#include "policy/lineage/stored_columns.h"

namespace policy {
namespace {

bool shows_isolated_scan(const Scans& scans) {
  return std::ranges::any_of(scans.all, [](const Scan& scan) { return scan.is_shown && scan.is_isolated(); });
}

Traced untraceable() {
  Traced traced;
  traced.is_untraceable = traced.has_unknown_source = traced.has_fallible_column = traced.can_quote_values = true;
  traced.leave_rows_out();
  return traced;
}

void add_indexes(const StoredRelation& stored, const Name& table, Traced& traced) {
  for (const StoredIndex& index : stored.indexes) traced.indexes[table].push_back(index);
}

void add_copies(const RelationColumn& holder, const RowLineage& original, Traced& traced) {
  for (const Name& relation : original.relations)
    traced.copies.insert({holder, relation, original.has_policy_that_filters});
  for (const Copy& inner : original.copies) traced.copies.insert({holder, inner.original, inner.is_under_policies});
}

// A refresh may read an index on (team, salary) for either column, and so store each team by salary.
void add_stored_order(const RowLineage& definition, Sources& sorted_by) {
  for (const auto& [table, indexes] : definition.inner_indexes) {
    for (const StoredIndex& index : indexes) {
      if (!definition.may_use(table, index) || (index.is_on_key && index.keys.size() == 1)) continue;
      for (const std::string& key : index.keys) sorted_by.insert({table, key});
    }
  }
}

// Only the policies of the table that a statement names apply. A relative with none for the role is merely closed.
bool may_admit_more_than(const StoredRelation& table, const StoredRelation& relative) {
  const PolicyDigests& own = table.policy_digests;
  const PolicyDigests& theirs = relative.policy_digests;
  return !own.permissive.empty() && !theirs.permissive.empty() &&
         (!(theirs.admits_all || std::ranges::includes(theirs.permissive, own.permissive)) ||
          !std::ranges::includes(own.restrictive, theirs.restrictive));
}

}  // namespace

bool can_show_any_value(std::string_view name) {
  return name.starts_with("pg_stats") || name.starts_with("pg_statistic") || name.starts_with("pg_stat_statements") ||
         base::is_any_of(name, {"pg_authid", "pg_shadow", "pg_stat_activity", "pg_stat_get_activity",
                                "pg_stat_get_backend_activity"}) ||
         (escapes_the_validator(name) && name != "set_config");
}

const ColumnLineage& Traced::column(std::int64_t number) const {
  const auto index = static_cast<std::size_t>(number - 1);
  return index < columns.size() ? columns[index] : any_other_column;
}

Sources Traced::all_sources() const {
  Sources sources = any_other_column.sources;
  for (const ColumnLineage& each : columns) sources.insert(each.sources.begin(), each.sources.end());
  return sources;
}

void Traced::add_reads(const RowLineage& input) {
  relations.insert(input.relations.begin(), input.relations.end());
  tables.insert(input.tables.begin(), input.tables.end());
  relatives.insert(input.relatives.begin(), input.relatives.end());
  base::insert_all(stricter_relatives, input.stricter_relatives);
  not_inherited.insert(input.not_inherited.begin(), input.not_inherited.end());
  columns_read.insert(input.columns_read.begin(), input.columns_read.end());
  base::insert_all(inner_indexes, input.indexes);
  base::insert_all(inner_indexes, input.inner_indexes);
  base::insert_all(indexes_in_functions, input.indexes_in_functions);
  has_unknown_source |= input.has_unknown_source;
  is_untraceable |= input.is_untraceable;
  yields_to_conditions |= input.yields_to_conditions;
  depends_on_order |= input.depends_on_order;
  sorts_rows |= input.sorts_rows;
  filters_after_order |= input.filters_after_order;
  is_repeatable &= input.is_repeatable;
  can_quote_values |= input.can_quote_values;
  has_fallible_column |= input.has_fallible_column;
  can_fail_on_hidden_row |= input.can_fail_on_hidden_row;
  is_distributed |= input.is_distributed;
  has_row_security |= input.has_row_security;
  has_policies_in_force |= input.has_policies_in_force;
  base::insert_all(copies, input.copies);
  base::insert_all(policies_of_role, input.policies_of_role);
  policy_reads_setting |= input.policy_reads_setting;
  reads_policies_as_an_owner |= input.reads_policies_as_an_owner;
  goes_around_policies |= input.goes_around_policies;
  has_policy_that_filters |= input.has_policy_that_filters;
  policy_compares_columns |= input.policy_compares_columns;
}

void Traced::leave_rows_out() {
  is_filtered = true;
  can_fail_on_hidden_row |= has_fallible_column;
  filters_after_order |= depends_on_order || sorts_rows;
}

// The entry is made first, which ends a search that comes back to it. What was traced from it meanwhile lacks its part,
// and so is not kept.
const Traced& Tracer::once(Oid id, Subject subject, const std::function<Traced()>& trace) {
  const auto [found, is_new] = entries_.try_emplace({id, subject, within_}, Entry{.order = ++entries_made_});
  Entry& entry = found->second;
  entry.was_met_again = !is_new;
  if (!is_new) return entry.traced;
  entry.traced = trace();
  if (entry.was_met_again && !is_for_policies_)
    std::erase_if(entries_, [&](const auto& other) { return other.second.order > entry.order; });
  return entry.traced;
}

const Traced& Tracer::relation(Oid id, bool as_role) {
  return once(id, as_role ? Subject::relation_as_role : Subject::relation_as_owner,
              [&] { return trace_relation(id, as_role); });
}

Traced Tracer::trace_relation(Oid id, bool as_role) {
  const auto found = schema_.relations.find(id);
  // A system catalog leaves no dependency, so it is not among them.
  if (found == schema_.relations.end())
    return {{.has_unknown_source = true, .is_untraceable = base::contains(catalog_ids_with_values, id)}};
  const StoredRelation& stored = found->second;
  Traced traced;
  try {
    traced = stored.definition.empty() ? table(id, stored, as_role) : view(stored);
  } catch (const NodeTreeTooDeep&) {
    traced = untraceable();
  }
  traced.is_untraceable |= stored.name.name.starts_with("pg_") && can_show_any_value(stored.name.name);
  traced.relations.insert(stored.name);
  add_indexes(stored, stored.name, traced);
  traced.columns.resize(stored.columns.size(), traced.any_other_column);
  for (std::size_t i = 0; i < stored.columns.size(); ++i) {
    const StoredColumn& own = stored.columns[i];
    ColumnLineage& column = traced.columns[i];
    column.name = own.name;
    column.number = static_cast<int>(i) + 1;
    if (own.name.empty()) continue;
    column.sources.insert({stored.name, own.name});
    if (column.orders_rows) traced.scans.sorted_by.insert({stored.name, own.name});
    add_fields_of_type(own.type, column, traced, stored.definition.empty() ? &stored.name : nullptr);
    if (stored.kind != 'v') column.storage = storage_of(stored, own, column.storage);
  }
  return traced;
}

Traced Tracer::view(const StoredRelation& stored) {
  const StoredNode actions = read_node_tree(stored.definition);
  note_settings_in(actions);
  Traced traced = QueryTracer::trace(actions.children.at(0), *this, stored.is_invoker);
  if (stored.kind == 'v') return traced;
  // A materialized view holds the rows that its last refresh saw, whoever reads them now.
  Traced kept;
  kept.relations = std::move(traced.relations);
  kept.tables = {stored.name};
  kept.relatives = std::move(traced.relatives);
  kept.not_inherited = std::move(traced.not_inherited);
  kept.copies = std::move(traced.copies);
  kept.is_untraceable = traced.is_untraceable;
  kept.has_row_security = traced.has_row_security;
  kept.policy_reads_setting = traced.policy_reads_setting;
  kept.has_policy_that_filters = traced.has_policy_that_filters;
  kept.goes_around_policies =
      traced.goes_around_policies || (traced.has_policy_that_filters && within_ != Within::views);
  kept.columns = std::move(traced.columns);
  kept.scans = std::move(traced.scans);
  add_stored_order(traced, kept.scans.sorted_by);
  kept.scans.forget_ties();
  for (ColumnLineage& column : kept.columns) {
    column.is_the_tenant = false;
    column.storage = {};
  }
  return kept;
}

Traced Tracer::table(Oid id, const StoredRelation& stored, bool as_role) {
  Traced traced;
  traced.tables.insert(stored.name);
  traced.scans.all.push_back({stored.name});
  traced.is_distributed = stored.is_distributed;
  for (const StoredColumn& own : stored.columns)
    traced.columns.push_back({.origins = {origin_of(stored, own)}, .is_only_its_origins = true});
  const std::vector<const StoredRelation*> descendants = add_relatives(id, traced);
  const Storage in_parts = storage_in_parts(stored, descendants);
  for (ColumnLineage& column : traced.columns) {
    column.storage = in_parts;
    ScanColumn& origin = column.origins[0];
    origin.is_identity &= !in_parts.has_unbound_children;
    origin.is_unique &= !in_parts.has_unbound_children || origin.name == "id";
    const auto is_so_in = [](const StoredRelation* child) { return is_unique(*child, "id"); };
    if (origin.name == "id") origin.is_unique &= std::ranges::all_of(descendants, is_so_in);
  }
  Scans looked_up;
  add_generated_columns(stored, stored, traced, looked_up);
  for (const StoredRelation* child : descendants) {
    add_generated_columns(*child, stored, traced, looked_up);
    add_indexes(*child, stored.name, traced);
    traced.has_wider_child |= std::ranges::any_of(child->columns, [&](const StoredColumn& column) {
      return !column.name.empty() && std::ranges::count(stored.columns, column.name, &StoredColumn::name) == 0;
    });
  }
  if (schema_.may_have_tenants) traced.scans.all[0].signs = signs_of(id, descendants, traced);
  add_policies(stored, as_role, traced);
  looked_up.forget_ties();
  traced.scans.append(looked_up);
  return traced;
}

// Those of `stored` that `table`, which is the same or an ancestor, has too. `looked_up` gains what their functions
// read.
void Tracer::add_generated_columns(const StoredRelation& stored, const StoredRelation& table, Traced& traced,
                                   Scans& looked_up) {
  for (const StoredColumn& own : stored.columns) {
    if (own.generation.empty()) continue;
    const auto i = static_cast<std::size_t>(std::ranges::find(table.columns, own.name, &StoredColumn::name) -
                                            table.columns.begin());
    if (i == table.columns.size()) continue;
    const StoredNode generation = read_node_tree(own.generation);
    traced.can_quote_values |= own.is_virtual && can_quote_column(generation);
    traced.yields_to_conditions |= own.is_virtual && has_comparison(generation);
    traced.has_fallible_column |= own.is_virtual && is_fallible(generation, *this);
    const std::function<void(const StoredNode&)> add_inputs = [&](const StoredNode& node) {
      if (column_tested_for_presence(node) != nullptr) return;
      if (const auto index = static_cast<std::size_t>(node["varattno"].number() - 1); index < stored.columns.size()) {
        const std::string& input = stored.columns[index].name;
        traced.columns[i].sources.insert({stored.name, input});
        if (std::ranges::count(table.columns, input, &StoredColumn::name) > 0)
          traced.columns[i].sources.insert({table.name, input});
        add_fields_of_type(stored.columns[index].type, traced.columns[i], traced, nullptr);
      }
      if (const Traced* called = function(node["funcid"].number())) {
        traced.columns[i].sources.merge(called->all_sources());
        add_copies({table.name, own.name}, *called, traced);
        base::insert_all(traced.relations, called->relations);
        base::insert_all(traced.relatives, called->relatives);
        base::insert_all(traced.not_inherited, called->not_inherited);
        traced.goes_around_policies |= called->has_policy_that_filters;
        looked_up.append(called->scans);
      }
      std::ranges::for_each(node.children, add_inputs);
    };
    add_inputs(generation);
  }
}

// Those that share rows with it, which its siblings do not, and its children's other parents do. Returns its
// descendants.
std::vector<const StoredRelation*> Tracer::add_relatives(Oid id, Traced& traced) const {
  const std::function<void(Oid, std::set<Oid>&)> add_ancestors = [&](Oid child, std::set<Oid>& ancestors) {
    const auto found = schema_.relations.find(child);
    if (found == schema_.relations.end() || !ancestors.insert(child).second) return;
    for (const Oid parent : found->second.parents) add_ancestors(parent, ancestors);
  };
  std::vector<const StoredRelation*> descendants;
  std::set<Oid> family;
  for (const auto& [other_id, other] : schema_.relations) {
    std::set<Oid> line;
    if (!other.parents.empty()) add_ancestors(other_id, line);
    if (!line.contains(id)) continue;
    if (other_id != id) descendants.push_back(&other);
    family.merge(line);
  }
  family.erase(id);
  std::set<Oid> own_line;
  add_ancestors(id, own_line);
  const StoredRelation& own = schema_.relations.at(id);
  for (const Oid member : family) {
    const StoredRelation& relative = schema_.relations.at(member);
    traced.relatives.emplace(own.name, relative.name);
    traced.goes_around_policies |= !own.has_row_security && relative.binds_role;
    if (relative.binds_role && may_admit_more_than(own, relative)) {
      traced.stricter_relatives.insert(relative.name);
      traced.goes_around_policies |= own_line.contains(member);
    }
    for (const StoredColumn& column : own.columns) {
      if (!relative.columns.empty() && std::ranges::count(relative.columns, column.name, &StoredColumn::name) == 0) {
        traced.not_inherited.insert({relative.name, column.name});
      }
    }
  }
  return descendants;
}

// `table` is that which stores the column, if any does.
void Tracer::add_fields_of_type(Oid type, ColumnLineage& column, Traced& traced, const Name* table) {
  if (const auto inner = schema_.inner_types.find(type); inner != schema_.inner_types.end()) {
    add_fields_of_type(inner->second, column, traced, table);
  } else if (const auto row = schema_.row_types.find(type); row != schema_.row_types.end()) {
    const Traced& fields = relation(row->second, true);
    column.sources.merge(fields.all_sources());
    if (table != nullptr) add_copies({*table, column.name}, fields, traced);
    traced.relatives.insert(fields.relatives.begin(), fields.relatives.end());
    traced.not_inherited.insert(fields.not_inherited.begin(), fields.not_inherited.end());
  }
}

void Tracer::note_settings_in(const StoredNode& tree) {
  tree.contains([this](const StoredNode& node) {
    if (node.kind == "FUNCEXPR" && bodies_.reads_setting(node)) met_->arguments.merge(texts_in(node));
    return false;
  });
}

std::vector<Switch> Tracer::all_switches() const {
  std::vector<Switch> all(met_->switches.begin(), met_->switches.end());
  for (const std::string& setting : other_settings_in(schema_, bodies_.setting_readers(), met_->arguments)) {
    if (std::ranges::count(met_->switches, setting, &Switch::setting) == 0) all.push_back({setting});
  }
  return all;
}

bool Tracer::names_tenant(const StoredNode& expression) const {
  return expression.contains([&](const StoredNode& node) { return bodies_.reads_tenant(node); });
}

bool Tracer::calls_a_lookup(const StoredNode& expression) {
  return expression.contains([&](const StoredNode& node) {
    const Traced* called = function(node["funcid"].number());
    return called != nullptr && !called->tables.empty();
  });
}

const Traced* Tracer::read_by(const StoredNode& node, bool as_role) {
  return node.kind == "RANGETBLENTRY" && node["relid"] ? &relation(node["relid"].number(), as_role)
                                                       : function(node["funcid"].number());
}

bool Tracer::depends_on_tenant(const StoredNode& expression, bool as_role) {
  return expression.contains([&](const StoredNode& node) {
    const Traced* read = read_by(node, as_role);
    return bodies_.reads_tenant(node) || (read != nullptr && shows_isolated_scan(read->scans));
  });
}

bool Tracer::may_read_setting(const StoredNode& expression, bool as_role) {
  return expression.contains([&](const StoredNode& node) {
    if (node.kind != "RANGETBLENTRY" || !node["relid"]) return bodies_.reads_setting(node);
    const Traced& read = relation(node["relid"].number(), as_role);
    return read.filter_depends_on_caller || read.policy_reads_setting;
  });
}

}  // namespace policy
