// What users' functions give, where a view or a policy calls them.

#include <utility>

#include "policy/lineage/tracer.h"

namespace policy {
namespace {

void add_queries_at_top(const StoredNode& node, std::vector<const StoredNode*>& queries) {
  if (node.kind == "QUERY") return queries.push_back(&node);
  for (const StoredNode& child : node.children) add_queries_at_top(child, queries);
}

}  // namespace

const Traced* Tracer::function(Oid id) {
  if (!schema_.functions.contains(id)) return nullptr;
  const bool was_in_function = std::exchange(is_in_function_, true);
  const Traced& traced = once(id, Subject::function, [&] { return trace_function(id); });
  is_in_function_ = was_in_function;
  return &traced;
}

Traced Tracer::trace_function(Oid id) {
  const StoredFunction& stored = schema_.functions.at(id);
  const bool as_role = !stored.is_security_definer;
  Traced traced;
  if (stored.has_standard_body) {
    const StoredNode body = read_node_tree(stored.body);
    std::vector<const StoredNode*> queries;
    add_queries_at_top(body, queries);
    if (!queries.empty()) traced = QueryTracer::trace(*queries.back(), *this, as_role);
  } else {
    std::set<Oid> seen;
    traced = text_of_function(id, as_role, seen);
  }
  traced.any_other_column.sources = traced.all_sources();
  traced.columns.clear();
  settle_scans_of_function(id, traced);
  return traced;
}

// Its owner may be exempt from the policies. If it asks for the tenant, it is taken to keep to that.
void Tracer::settle_scans_of_function(Oid id, Traced& traced) const {
  for (Scan& scan : traced.scans.all) {
    if (schema_.functions.at(id).is_security_definer) scan.reach = Reach::all;
    if (bodies_.reads_tenant(id) && !scan.is_isolated()) scan.reach = Reach::own;
  }
}

// It is taken to give every column that it names, of every relation that it names.
Traced Tracer::text_of_function(Oid id, bool as_role, std::set<Oid>& seen) {
  seen.insert(id);
  Traced traced;
  for (const char* name : {"pg_stats", "pg_stats_ext", "pg_stats_ext_exprs", "pg_statistic", "pg_statistic_ext_data"})
    traced.is_untraceable |= bodies_.mentions(id, name);
  const auto take = [&](const Traced& input, const std::set<RelationColumn>& sources) {
    traced.add_reads(input);
    traced.scans.append(input.scans);
    traced.any_other_column.sources.insert(sources.begin(), sources.end());
  };
  for (const auto& [other, stored] : schema_.relations) {
    if (stored.columns.empty() || !bodies_.mentions(id, stored.name.name)) continue;
    const Traced& input = relation(other, as_role);
    std::set<RelationColumn> sources;
    for (const ColumnLineage& column : input.columns) {
      if (bodies_.mentions(id, column.name)) sources.insert(column.sources.begin(), column.sources.end());
    }
    take(input, bodies_.takes_whole_rows(id, stored) ? input.all_sources() : sources);
  }
  for (const auto& [other, stored] : schema_.functions) {
    if (seen.contains(other) || !bodies_.mentions(id, stored.name.name)) continue;
    Traced called = stored.has_standard_body ? *function(other)
                                             : text_of_function(other, as_role && !stored.is_security_definer, seen);
    settle_scans_of_function(other, called);
    take(called, called.all_sources());
  }
  traced.columns_read.merge(traced.all_sources());
  return traced;
}

}  // namespace policy
