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

Tracer::Within Tracer::enter(Oid function) {
  const bool is_definers = schema_.functions.at(function).is_security_definer;
  return std::exchange(within_, std::max(within_, is_definers ? Within::definers_function : Within::function));
}

const Traced* Tracer::function(Oid id) {
  if (!schema_.functions.contains(id)) return nullptr;
  const Within outside = enter(id);
  const Traced& traced = once(id, Subject::function, [&] { return trace_function(id); });
  within_ = outside;
  return &traced;
}

Traced Tracer::trace_function(Oid id) {
  const StoredFunction& stored = schema_.functions.at(id);
  const bool as_role = within_ != Within::definers_function;
  Traced traced;
  if (stored.has_standard_body) {
    const StoredNode body = read_node_tree(stored.body);
    std::vector<const StoredNode*> queries;
    add_queries_at_top(body, queries);
    if (!queries.empty()) traced = QueryTracer::trace(*queries.back(), *this, as_role);
  } else {
    std::set<Oid> seen;
    traced = text_of_function(id, seen);
  }
  base::insert_all(traced.indexes_in_functions, traced.inner_indexes);
  traced.any_other_column.sources = traced.all_sources();
  for (ColumnLineage& column : traced.columns) column = {.sources = column.sources};
  return traced;
}

// It is taken to give every column that it names, of every relation that it names.
Traced Tracer::text_of_function(Oid id, std::set<Oid>& seen) {
  seen.insert(id);
  Traced traced;
  traced.is_untraceable = bodies_.mentions_any(id, can_show_any_value) || bodies_.has_escaped_name(id);
  const auto take = [&](const Traced& input, const Sources& sources) {
    traced.add_reads(input);
    traced.scans.append(input.scans);
    traced.any_other_column.sources.insert(sources.begin(), sources.end());
  };
  for (const auto& [other, stored] : schema_.relations) {
    if (stored.columns.empty() || !bodies_.mentions(id, stored.name.name)) continue;
    Traced input = relation(other, within_ != Within::definers_function);
    // What it takes for the tenant may be looked up.
    if (const auto column = stored.definition.empty() ? bodies_.column_kept_to_tenant(id, stored) : std::nullopt)
      Ties{{{.column = {.name = *column}, .proof = Proof::presumed}}}.apply(input.scans, {0});
    Sources sources;
    for (const ColumnLineage& column : input.columns) {
      if (bodies_.mentions(id, column.name)) sources.insert(column.sources.begin(), column.sources.end());
    }
    take(input, bodies_.takes_whole_rows(id, stored) ? input.all_sources() : sources);
  }
  for (const auto& [other, stored] : schema_.functions) {
    if (seen.contains(other) || !bodies_.mentions(id, stored.name.name)) continue;
    const Within outside = enter(other);
    const Traced called = stored.has_standard_body ? *function(other) : text_of_function(other, seen);
    within_ = outside;
    take(called, called.all_sources());
  }
  traced.columns_read.merge(traced.all_sources());
  return traced;
}

}  // namespace policy
