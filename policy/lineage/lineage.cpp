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
  orders_rows |= arm.orders_rows;
  storage.is_stored &= arm.storage.is_stored;
  storage.is_key &= arm.storage.is_key;
  storage.is_partition_key &= arm.storage.is_partition_key;
  return *this;
}

bool Switch::is_on_by(const std::string& value) const {
  const std::string lower = base::ascii_lower(value);
  return text == "true" ? !base::is_any_of(lower, {"", "0", "f", "false", "no", "off"})
                        : lower.find(base::ascii_lower(text)) != std::string::npos;
}

const ColumnLineage* Lineage::column(std::string_view wanted) const {
  const auto found = std::ranges::find(columns, wanted, &ColumnLineage::name);
  return found == columns.end() ? nullptr : &*found;
}

std::vector<RelationColumn> Lineage::descent_of(const ColumnLineage& column) const {
  std::vector<RelationColumn> descent{{name, column.name}};
  descent.insert(descent.end(), column.sources.begin(), column.sources.end());
  for (std::size_t i = 0, direct = descent.size(); i < direct; ++i) {
    const RelationColumn source = descent[i];
    for (auto pair = relatives.lower_bound({source.relation, {}});
         pair != relatives.end() && pair->first == source.relation; ++pair) {
      if (!not_inherited.contains({pair->second, source.column})) descent.push_back({pair->second, source.column});
    }
  }
  return descent;
}

Lineage trace_lineage(const StoredSchema& schema, Oid relation) {
  const FunctionBodies bodies(schema);
  Tracer tracer(schema, bodies);
  const Traced& traced = tracer.relation(relation, true);
  Lineage lineage{traced,         relation,     schema.relations.at(relation).name,
                  traced.columns, traced.scans, tracer.switches()};
  std::erase_if(lineage.columns, [](const ColumnLineage& column) { return column.name.empty(); });
  for (ColumnLineage& column : lineage.columns) column.sources.erase({lineage.name, column.name});
  return lineage;
}

TenantReaders tenant_readers_in(const StoredSchema& schema) {
  const FunctionBodies bodies(schema);
  Tracer tracer(schema, bodies);
  TenantReaders readers{.functions = bodies.tenant_readers()};
  for (const auto& [id, stored] : schema.relations) {
    if (stored.policies.empty() && stored.definition.empty()) continue;
    const Scans& scans = tracer.relation(id, true).scans;
    for (const auto& [name, is_equal] : scans.compared_with_tenant) readers.columns[name] |= is_equal;
    for (const Scan& scan : scans.all) {
      if (scan.reach == Reach::own && scan.tied_by.contains("id")) readers.tables.insert(scan.table);
    }
  }
  return readers;
}

}  // namespace policy
