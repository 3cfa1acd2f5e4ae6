// Where the value of an expression in a view comes from.

#include <algorithm>

#include "base/text.h"
#include "policy/lineage/tracer.h"

namespace policy {
namespace {

Oid innermost(Oid type, const StoredSchema& schema) {
  const auto inner = schema.inner_types.find(type);
  return inner == schema.inner_types.end() ? type : innermost(inner->second, schema);
}

bool is_boolean(const RelationColumn& wanted, const StoredSchema& schema) {
  return std::ranges::any_of(schema.relations, [&](const auto& each) {
    const auto is_it = [&](const StoredColumn& own) {
      return own.name == wanted.column && innermost(own.type, schema) == boolean_type_id;
    };
    return each.second.name == wanted.relation && std::ranges::any_of(each.second.columns, is_it);
  });
}

// As a cast to a date or to citext does, and one that rounds, cuts or parses.
bool may_merge_values(const StoredNode& node) {
  if (node.kind == "RELABELTYPE")
    return node["resulttype"].number() >= first_user_oid || node["resulttype"].number() == bpchar_type_id;
  if (node.kind == "COERCEVIAIO")
    return !base::contains(std::array{text_type_id, varchar_type_id}, node["resulttype"].number());
  if (node.kind != "FUNCEXPR") return false;
  const Oid type = node["funcresulttype"].number();
  return node["args"].children.size() > 1 || base::contains(rounding_cast_ids, node["funcid"].number()) ||
         !(base::contains(integer_type_ids, type) ||
           base::contains(std::array{text_type_id, varchar_type_id, uuid_type_id, numeric_type_id}, type));
}

}  // namespace

const StoredNode* column_tested_for_presence(const StoredNode& node) {
  const bool is_count = node["aggfnoid"].number() == count_function_id && !node["aggfilter"];
  if (!is_count && node.kind != "NULLTEST") return nullptr;
  const StoredNode& value = under_stored_casts(is_count ? node["args"].children.at(0)["expr"] : node["arg"]);
  return value.kind == "VAR" ? &value : nullptr;
}

// Whether `doc -> 'k'` is NULL tells of values, also if a subquery or a generated column has computed it.
bool QueryTracer::tells_only_presence(const StoredNode& node) {
  const StoredNode* column = column_tested_for_presence(node);
  if (column == nullptr) return node.kind == "SUBLINK" && node["subLinkType"].number() == exists_link;
  if ((*column)["varattno"].number() == 0) return node.kind != "NULLTEST" && !node["aggdistinct"];
  const ColumnLineage value = value_of(*column, false);
  // A count of distinct values tells which are equal.
  return value.is_only_its_origins && std::ranges::none_of(value.origins, &ScanColumn::is_generated) &&
         (!node["aggdistinct"] || std::ranges::all_of(value.origins, &ScanColumn::is_key));
}

ColumnLineage QueryTracer::value_of(const StoredNode& expression, bool is_shown) {
  ColumnLineage value;
  if (const StoredNode& var = under_stored_casts(expression); var.kind == "VAR") {
    value = above(var["varlevelsup"].number()).item(var["varno"].number()).column(var["varattno"].number());
    value.is_cast |= &var != &expression;
    if (&var != &expression && expression.contains(may_merge_values)) value.forget_uniqueness();
    if (&var != &expression || var["varlevelsup"].number() > 0) value.storage = {};
  } else {
    value.is_the_tenant = shared_.tracer.names_tenant(expression) && !reads_rows(expression) && !is_number_or_test(var);
    value.is_looked_up = shared_.tracer.calls_a_lookup(expression);
    expression.contains([&](const StoredNode& node) {
      if (node.kind == "VAR") value.orders_rows |= value_of(node, is_shown).orders_rows;
      value.orders_rows |= node.kind == "WINDOWFUNC";
      return node.kind == "QUERY";
    });
  }
  value.sources = sources_of(expression, is_shown);
  return value;
}

Sources QueryTracer::sources_of(const StoredNode& node, bool is_shown) {
  if (node.kind == "VAR") {
    const Traced& owner = above(node["varlevelsup"].number()).item(node["varno"].number());
    // Zero is the whole row. The partition that tableoid names may tell of any column.
    constexpr std::int64_t tableoid = -6;
    const std::int64_t number = node["varattno"].number();
    Sources sources = number == 0 || number == tableoid ? owner.all_sources() : owner.column(number).sources;
    result_.columns_read.insert(sources.begin(), sources.end());
    return sources;
  }
  if (node.kind == "QUERY") {
    const Traced& traced = subquery(node, is_shown).traced;
    result_.add_reads(traced);
    if (is_shown) result_.indexes.insert(traced.indexes.begin(), traced.indexes.end());
    return traced.all_sources();
  }
  Sources sources = node.kind == "FUNCEXPR" || node.kind == "OPEXPR" ? sources_of_call(node, is_shown) : Sources();
  note_comparison_with_tenant(node);
  if (node.kind == "WINDOWFUNC") sources = sources_of_window(node["winref"].number(), is_shown);
  for (const StoredNode& child : node.children) {
    if (!child.children.empty()) sources.merge(sources_of(child, is_shown));
  }
  return tells_only_presence(node) ? Sources() : sources;
}

// It says that the column is a tenant's, also where it ties no row, as beside `OR is_public`.
void QueryTracer::note_comparison_with_tenant(const StoredNode& node) {
  if (match_in(node) != Match::equality) return;
  const std::vector<StoredNode>& sides = node["args"].children;
  for (std::size_t i = 0; i < sides.size(); ++i) {
    const StoredNode& other = sides.at(1 - i);
    if (under_stored_casts(sides[i]).kind != "VAR" || !shared_.tracer.names_tenant(other) || reads_rows(other) ||
        is_number_or_test(under_stored_casts(other)) || shared_.tracer.calls_a_lookup(other))
      continue;
    for (const ScanColumn& column : value_of(sides[i], false).origins)
      shared_.scans.compared_with_tenant.try_emplace(column.name, false);
  }
}

// A rank tells of what it is ordered by.
Sources QueryTracer::sources_of_window(std::int64_t reference, bool is_shown) {
  Sources sources;
  for (const StoredNode& window : query_["windowClause"].children) {
    if (window["winref"].number() != reference) continue;
    for (const StoredNode& target : query_["targetList"].children) {
      if (is_among(target, window)) sources.merge(sources_of(target["expr"], is_shown));
    }
  }
  return sources;
}

// Of what the function, or an operator's, reads by itself. One that gives a boolean is taken for a test, though it
// may copy a boolean column.
Sources QueryTracer::sources_of_call(const StoredNode& call, bool is_shown) {
  const bool is_operator = call.kind == "OPEXPR";
  const Oid id = call[is_operator ? "opfuncid" : "funcid"].number();
  result_.is_repeatable &= !base::contains(volatile_function_ids, id);
  const auto& compiled = shared_.tracer.schema().compiled_functions;
  result_.is_untraceable |= is_shown && (base::contains(text_reader_ids, id) ||
                                         (compiled.contains(id) && can_show_any_value(compiled.at(id))));
  const Traced* body = shared_.tracer.function(id);
  if (body == nullptr) return {};
  const bool is_test = !is_shown || call[is_operator ? "opresulttype" : "funcresulttype"].number() == boolean_type_id;
  Traced read = *body;
  // As is_member_of(org_id) is, a condition that asks for the tenant is its author's way to find that tenant's rows.
  if (!is_shown && shared_.tracer.names_tenant(call)) {
    for (Scan& scan : read.scans.all) scan.take_as_own();
  }
  if (is_test) read.scans.sorted_by.clear();
  read = with_its_scans_added(std::move(read), !is_test);
  if (is_test) {
    base::insert_all(result_.relations, read.relations);
    base::insert_all(result_.relatives, read.relatives);
    base::insert_all(result_.tables, read.tables);
    base::insert_all(result_.columns_read, read.columns_read);
    result_.has_unknown_source |= read.has_unknown_source;
    result_.can_quote_values |= read.can_quote_values;
    result_.can_fail_on_hidden_row |= read.can_fail_on_hidden_row;
  } else {
    result_.add_reads(read);
  }
  Sources sources = is_shown ? body->all_sources() : Sources();
  if (is_test)
    std::erase_if(sources, [&](const RelationColumn& each) { return !is_boolean(each, shared_.tracer.schema()); });
  return sources;
}

}  // namespace policy
