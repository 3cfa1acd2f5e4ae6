#include "policy/lineage/lineage.h"

#include "base/text.h"
#include "policy/lineage/tracer.h"

namespace policy {

ColumnLineage& ColumnLineage::add_arm(const ColumnLineage& arm) {
  base::insert_all(sources, arm.sources);
  base::append(origins, arm.origins);
  is_only_its_origins &= arm.is_only_its_origins;
  is_cast |= arm.is_cast;
  is_the_tenant &= arm.is_the_tenant;
  is_looked_up |= arm.is_looked_up;
  orders_rows |= arm.orders_rows;
  storage.is_stored &= arm.storage.is_stored;
  storage.is_key &= arm.storage.is_key;
  storage.is_partition_key &= arm.storage.is_partition_key;
  storage.has_joint_statistics |= arm.storage.has_joint_statistics;
  storage.has_statistics_by_part |= arm.storage.has_statistics_by_part;
  return *this;
}

void ColumnLineage::forget_uniqueness() {
  for (ScanColumn& origin : origins) origin.is_unique = origin.is_identity = false;
}

Sources ColumnLineage::sources_of_order() const {
  return is_only_its_origins && std::ranges::all_of(origins, &ScanColumn::is_key) ? Sources() : sources;
}

Sources RowLineage::with_relatives(Sources columns) const {
  for (const RelationColumn& source : Sources(columns)) {
    for (auto pair = relatives.lower_bound({source.relation, {}});
         pair != relatives.end() && pair->first == source.relation; ++pair) {
      if (!not_inherited.contains({pair->second, source.column})) columns.insert({pair->second, source.column});
    }
  }
  return columns;
}

bool RowLineage::may_use(const Name& table, const StoredIndex& index) const {
  const auto is_read = [&](const std::string& key) { return key.empty() || columns_read.contains({table, key}); };
  return index.is_partial || index.includes_more || std::ranges::any_of(index.keys, is_read);
}

const ColumnLineage* Lineage::column(std::string_view wanted) const {
  const auto found = std::ranges::find(columns, wanted, &ColumnLineage::name);
  return found == columns.end() ? nullptr : &*found;
}

Sources Lineage::descent_of(const ColumnLineage& column) const {
  Sources descent = column.sources;
  descent.insert({name, column.name});
  return with_relatives(std::move(descent));
}

Lineage trace_lineage(const StoredSchema& schema, Oid relation) {
  const FunctionBodies bodies(schema);
  Tracer tracer(schema, bodies);
  const Traced& traced = tracer.relation(relation, true);
  Lineage lineage{traced,
                  relation,
                  schema.relations.at(relation).name,
                  traced.columns,
                  traced.scans,
                  tracer.all_switches(),
                  bodies.any_changes_settings(),
                  bodies.any_steers_planner(),
                  bodies.any_reads_role()};
  std::erase_if(lineage.columns, [](const ColumnLineage& column) { return column.name.empty(); });
  for (ColumnLineage& column : lineage.columns) column.sources.erase({lineage.name, column.name});
  return lineage;
}

std::set<Name> tables_of_tenants(const Scans& scans, const std::vector<ColumnLineage>& columns,
                                 const std::set<std::string>& names) {
  std::set<Name> tables;
  const TenantColumns tenant{names, names};
  const Reaches reaches(scans, tenant);
  for (std::size_t i = 0; i < scans.all.size(); ++i) {
    const Scan& scan = scans.all[i];
    const bool is_by_expression = scan.is_isolated() && scan.tested_for_tenant.size() > scan.tied_by.size();
    if (scan.is_shown && (reaches.is_own(i) || is_by_expression)) tables.insert(scan.table);
  }
  for (const ColumnLineage& column : columns) {
    if (!names.contains(column.name) || column.is_the_tenant) continue;
    const auto gives_it = [&](const Scan& scan) {
      return std::ranges::count(column.sources, scan.table, &RelationColumn::relation) > 0;
    };
    // A constant labels the rows of a table that each tenant has one of.
    const bool is_constant = std::ranges::none_of(scans.all, gives_it);
    for (const Scan& scan : scans.all) {
      if (is_constant ? scan.is_shown : gives_it(scan)) tables.insert(scan.table);
    }
  }
  return tables;
}

TenantReaders tenant_readers_in(const StoredSchema& schema, const std::set<std::string>& names) {
  const FunctionBodies bodies(schema);
  Tracer tracer(schema, bodies);
  TenantReaders readers{.functions = bodies.tenant_readers()};
  for (const auto& [id, stored] : schema.functions) {
    if (bodies.reads_tenant(id) && !tracer.function(id)->tables.empty()) readers.lookups.push_back(stored.name);
  }
  for (const auto& [id, stored] : schema.relations) {
    if (stored.policies.empty() && stored.conditions_for_writes.empty() && stored.definition.empty()) continue;
    const Traced& traced = tracer.relation(id, true);
    const Scans& scans = traced.scans;
    if (!stored.definition.empty()) readers.tied_tables.merge(tables_of_tenants(scans, traced.columns, names));
    for (const auto& [name, is_equal] : scans.compared_with_tenant) readers.columns[name] |= is_equal;
    for (const ColumnLineage& column : traced.columns) {
      if (column.is_the_tenant) readers.views_of_the_tenant.insert(stored.name);
      if (!names.contains(column.name)) continue;
      // A view may show a tenant's column under another name.
      for (const ScanColumn& origin : column.origins) {
        if (origin.is_id && origin.name != "id") readers.columns.try_emplace(origin.name, false);
      }
    }
    std::vector<std::string> conditions = stored.conditions_for_writes;
    for (const StoredPolicy& policy : stored.policies) conditions.push_back(policy.condition);
    for (const std::string& condition : traced.is_untraceable ? std::vector<std::string>() : conditions) {
      for (const auto& [name, is_equal] : QueryTracer::comparisons_in_policy(read_node_tree(condition), traced, tracer))
        readers.columns[name] |= is_equal;
    }
    for (const Scan& scan : scans.all) {
      if (scan.reach == Reach::own && scan.tied_by.contains("id")) readers.tables.insert(scan.table);
    }
  }
  for (const auto& [column, text] : schema.defaults) {
    const StoredNode value = read_node_tree(text);
    if (tracer.names_tenant(value)) readers.columns[column] |= !tracer.calls_a_lookup(value);
  }
  readers.switches = tracer.all_switches();
  return readers;
}

}  // namespace policy
