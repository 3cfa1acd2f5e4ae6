// What in a table, and in those that it points at, may show that its rows belong to tenants.

#include <algorithm>

#include "base/text.h"
#include "policy/lineage/telling_names.h"
#include "policy/lineage/tracer.h"

namespace policy {
namespace {

void add_pointers_at_any_table(const StoredRelation& table, SignsOfTenants& signs) {
  for (const StoredColumn& column : table.columns) {
    const std::string type_column = column.is_foreign_key ? "" : type_column_of(column.name, signs.columns);
    signs.points_at_any_table |= !type_column.empty();
    if (!type_column.empty() && column.type != uuid_type_id) signs.type_columns[column.name] = type_column;
  }
}

void add_column_names(const StoredRelation& stored, std::set<std::string>& names) {
  for (const StoredColumn& column : stored.columns) names.insert(column.name);
}

void add_field_names(Oid type, const StoredSchema& schema, std::set<std::string>& names) {
  if (const auto inner = schema.inner_types.find(type); inner != schema.inner_types.end())
    return add_field_names(inner->second, schema, names);
  const auto row = schema.row_types.find(type);
  if (row == schema.row_types.end() || !schema.relations.contains(row->second)) return;
  for (const StoredColumn& field : schema.relations.at(row->second).columns) {
    names.insert(field.name);
    add_field_names(field.type, schema, names);
  }
}

}  // namespace

std::shared_ptr<const SignsOfTenants> Tracer::signs_of(Oid id, const std::vector<const StoredRelation*>& descendants,
                                                       const RowLineage& lineage) {
  const StoredRelation& stored = schema_.relations.at(id);
  SignsOfTenants signs{.has_policies = !stored.policies.empty(), .has_tenant_policy = has_tenant_policy(stored)};
  add_column_names(stored, signs.columns);
  for (const StoredRelation* child : descendants) add_column_names(*child, signs.columns);
  add_pointers_at_any_table(stored, signs);
  for (const StoredColumn& column : stored.columns) add_field_names(column.type, schema_, signs.columns);
  for (const StoredRelation* child : descendants) add_pointers_at_any_table(*child, signs);
  std::set<Oid> seen{id};
  add_referenced(stored, seen, signs);
  for (const auto& [other, relative] : schema_.relations) {
    if (lineage.relatives.contains({stored.name, relative.name})) add_referenced(relative, seen, signs);
  }
  return std::make_shared<const SignsOfTenants>(std::move(signs));
}

bool Tracer::has_tenant_policy(const StoredRelation& stored) {
  return std::ranges::any_of(stored.policies, [&](const StoredPolicy& policy) {
    const StoredNode condition = read_node_tree(policy.condition);
    const auto reads_tenants_rows = [&](const StoredNode& node) {
      const Traced* read = for_policies().read_by(node, true);
      return read != nullptr && std::ranges::any_of(read->scans.all, [](const Scan& scan) {
               return scan.signs && scan.signs->has_tenant_policy;
             });
    };
    return names_a_column(condition) &&
           (for_policies().depends_on_tenant(condition, true) || condition.contains(reads_tenants_rows) ||
            (schema_.tenant_setting.empty() && for_policies().may_read_setting(condition, true)));
  });
}

void Tracer::add_referenced(const StoredRelation& stored, std::set<Oid>& seen, SignsOfTenants& signs) {
  std::vector<Oid> pending = stored.referenced;
  while (!pending.empty()) {
    const auto found = schema_.relations.find(pending.back());
    pending.pop_back();
    if (found == schema_.relations.end() || !seen.insert(found->first).second) continue;
    const StoredRelation& table = found->second;
    signs.referenced.insert(table.name);
    add_column_names(table, signs.columns_of_referenced);
    signs.refers_to_tenant_policy |= has_tenant_policy(table);
    base::append(pending, table.referenced);
    base::append(pending, table.parents);
  }
}

}  // namespace policy
