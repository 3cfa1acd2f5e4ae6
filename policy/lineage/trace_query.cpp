#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "policy/lineage/fallibility.h"
#include "policy/lineage/moved_conditions.h"
#include "policy/lineage/tracer.h"

namespace policy {
namespace {

// The numbers of RTEKind, JoinType, SetOperation and GroupingSetKind are the same in every release.
constexpr std::int64_t relation_entry = 0;
constexpr std::int64_t subquery_entry = 1;
constexpr std::int64_t cte_entry = 6;
constexpr std::int64_t inner_join = 0;
constexpr std::int64_t left_join = 1;
constexpr std::int64_t right_join = 3;
constexpr std::int64_t union_operation = 1;
constexpr std::int64_t simple_grouping_set = 1;

// Each mention of a CTE or a view is followed anew, so a chain of them can double at each link.
constexpr std::size_t most_queries_and_scans = 5000;

// The columns of a join, and from release 18 those of GROUP BY, stand for expressions.
const StoredNode& aliases_in(const StoredNode& entry) {
  return entry["joinaliasvars"] ? entry["joinaliasvars"] : entry["groupexprs"];
}

// Whether rows that differ in this output have no bearing on each other, so that a condition on it from above does
// what it would do below. A window's sum, or a LIMIT, takes in rows that such a condition then removes.
bool parts_the_rows(const StoredNode& target, const StoredNode& query) {
  const std::int64_t reference = target["ressortgroupref"].number();
  const auto always_has_it = [&](const StoredNode& set) {
    return set["kind"].number() == simple_grouping_set && reference != 0 &&
           std::ranges::count(set["content"].children, reference, &StoredNode::number) > 0;
  };
  return !query["limitCount"] && !query["limitOffset"] &&
         (!query["hasDistinctOn"].is_true() || is_among(target, query["distinctClause"])) &&
         (!query["groupingSets"] || std::ranges::any_of(query["groupingSets"].children, always_has_it)) &&
         std::ranges::all_of(query["windowClause"].children,
                             [&](const StoredNode& window) { return is_among(target, window["partitionClause"]); });
}

}  // namespace

bool is_among(const StoredNode& target, const StoredNode& clauses) {
  return clauses.contains(
      [&](const StoredNode& clause) { return clause["tleSortGroupRef"].text == target["ressortgroupref"].text; });
}

bool is_cast(const StoredNode& call) { return base::is_any_of(call["funcformat"].text, {"1", "2"}); }

// Every value has a text, but not every text is a value.
bool parses_text(const StoredNode& node) {
  return node.kind == "COERCEVIAIO" && node["resulttype"].number() != text_type_id;
}

bool is_number_or_test(const StoredNode& node) {
  const Oid type = node["opresulttype"].number();
  return node.kind == "NULLTEST" ||
         (node.kind == "OPEXPR" && (type == boolean_type_id || base::contains(integer_type_ids, type)));
}

bool names_a_column(const StoredNode& expression) {
  const std::function<bool(const StoredNode&, std::int64_t)> names = [&](const StoredNode& node, std::int64_t depth) {
    if (node.kind == "VAR") return node["varlevelsup"].number() >= depth;
    const auto in_child = [&](const StoredNode& child) { return names(child, depth + (node.kind == "QUERY" ? 1 : 0)); };
    return std::ranges::any_of(node.children, in_child);
  };
  return names(expression, 0);
}

bool reads_rows(const StoredNode& expression) {
  return names_a_column(expression) ||
         expression.contains([](const StoredNode& node) { return node["relid"] || node["ctename"]; });
}

const StoredNode& under_stored_casts(const StoredNode& expression) {
  if (base::is_any_of(expression.kind, {"RELABELTYPE", "COERCEVIAIO", "COERCETODOMAIN"}))
    return under_stored_casts(expression["arg"]);
  return is_cast(expression) ? under_stored_casts(expression["args"].children.at(0)) : expression;
}

bool Tracer::can_quote_column(const StoredNode& expression) {
  return expression.contains([this](const StoredNode& node) {
    // A built-in cast by a function fails with a fixed sentence, unless it names the kind of a JSON value.
    const bool can_quote = (node.kind == "FUNCEXPR" && !is_cast(node)) ||
                           base::contains(jsonb_cast_ids, node["funcid"].number()) ||
                           node["funcid"].number() >= first_user_oid || node["aggfnoid"].number() >= first_recent_oid ||
                           is_partial_operator(node) || checks_its_input(node);
    return can_quote && (reads_rows(node) || calls_a_lookup(node));
  });
}

Traced QueryTracer::trace(const StoredNode& query, Tracer& tracer, bool as_role) {
  Shared shared{tracer, as_role};
  Traced traced = QueryTracer(query, nullptr, shared, true).trace();
  traced.scans = std::move(shared.scans);
  traced.can_quote_values |= tracer.can_quote_column(query);
  traced.yields_to_conditions |= yields_to_conditions(query);
  return traced;
}

Traced QueryTracer::trace() {
  if (++shared_.queries + shared_.scans.all.size() > most_queries_and_scans) throw NodeTreeTooDeep();
  const std::size_t first_scan = shared_.scans.all.size();
  query_["setOperations"] ? trace_set_operation() : trace_select();
  for (const char* clause : {"limitCount", "limitOffset"}) read_condition(query_[clause]);
  for (const StoredNode& window : query_["windowClause"].children) {
    for (const char* bound : {"startOffset", "endOffset"}) read_condition(window[bound]);
  }
  const bool compares_arms =
      query_["setOperations"].contains([](const StoredNode& node) { return static_cast<bool>(node["groupClauses"]); });
  result_.merges_rows |=
      compares_arms || query_["groupClause"] || query_["distinctClause"] || query_["hasAggs"].is_true();
  for (std::size_t i = 0; i < result_.columns.size(); ++i) {
    const StoredNode& target = query_["targetList"].children.at(i);
    result_.columns[i].orders_rows |=
        is_among(target, query_["groupClause"]) || is_among(target, query_["distinctClause"]) || compares_arms;
    if (compares_arms && !is_recursive_) shared_.scans.sorted_by.merge(result_.columns[i].sources_of_order());
    // An outer query's column may be that of one arm of a UNION alone.
    for (ScanColumn& origin : result_.columns[i].origins)
      origin.can_restrict &= origin.scan >= first_scan && parts_the_rows(target, query_);
  }
  const bool picks_rows = query_["limitCount"] || query_["limitOffset"] || query_["hasDistinctOn"].is_true();
  result_.is_repeatable &= !picks_rows && !query_["hasWindowFuncs"].is_true();
  result_.has_fallible_column |= is_fallible(query_["targetList"], shared_.tracer);
  for (const StoredNode& entry : query_["rtable"].children)
    result_.has_fallible_column |= entry["groupexprs"] && is_fallible(entry["groupexprs"], shared_.tracer);
  if (picks_rows) result_.leave_rows_out();
  result_.depends_on_order |= depends_on_order(query_);
  if (query_["havingQual"] || query_["hasTargetSRFs"].is_true()) result_.leave_rows_out();
  result_.sorts_rows |= static_cast<bool>(query_["sortClause"]);
  return std::move(result_);
}

void QueryTracer::trace_set_operation() {
  Indexes arms;
  bool filters = false;
  query_["setOperations"].contains([&](const StoredNode& node) {
    if (node.kind == "RANGETBLREF") arms.insert(node["rtindex"].number());
    filters |= node.kind == "SETOPERATIONSTMT" && node["op"].number() != union_operation;
    return false;
  });
  for (const std::int64_t index : arms) {
    const Traced& arm = item(index);
    take_rows_of(arm);
    if (index == *arms.begin()) {
      result_.columns = arm.columns;
      continue;
    }
    for (std::size_t i = 0; i < std::min(result_.columns.size(), arm.columns.size()); ++i)
      result_.columns[i].add_arm(arm.columns[i]);
  }
  if (filters) result_.leave_rows_out();
}

void QueryTracer::trace_select() {
  const Indexes items = survey(query_["jointree"]);
  // A total of ROLLUP has NULL for a column, and so passes a condition that admits shared rows.
  result_.filter_depends_on_caller |=
      read_condition(query_["havingQual"]).apply(shared_.scans, query_["groupingSets"] ? ScanSet() : scans_of(items));
  for (const std::int64_t index : items) take_rows_of(item(index));
  // A join leaves out the rows that match nothing.
  if (items.size() > 1 || query_["jointree"]["quals"]) result_.leave_rows_out();
  const auto may_be_a_join = [](const StoredNode& node) {
    return node.kind == "SUBLINK" && base::contains(std::array{exists_link, any_link}, node["subLinkType"].number());
  };
  result_.has_join |= items.size() > 1 || query_["jointree"].contains(may_be_a_join);
  for (const StoredNode& target : query_["targetList"].children) {
    const bool is_output = !target["resjunk"].is_true();
    ColumnLineage column = value_of(target["expr"], is_shown_ && is_output);
    const bool is_compared = is_among(target, query_["groupClause"]) || is_among(target, query_["distinctClause"]);
    if (is_compared || is_among(target, query_["windowClause"]))
      shared_.scans.sorted_by.merge(column.sources_of_order());
    if (is_output) {
      result_.columns.push_back(std::move(column));
    } else if (is_compared) {
      // These come after the outputs. One that is computed from the same, as lower(email) is, follows their order.
      for (ColumnLineage& output : result_.columns) output.orders_rows |= base::overlap(output.sources, column.sources);
    }
  }
  add_sorts_of_aggregates();
}

// From release 16, the rows that are sorted for count(DISTINCT salary) feed the other aggregates too.
void QueryTracer::add_sorts_of_aggregates() {
  const auto keeps_order = [](const StoredNode& node) {
    return node.kind == "AGGREF" && !node["aggdistinct"] && !node["aggorder"] &&
           (base::contains(collecting_aggregate_ids, node["aggfnoid"].number()) ||
            node["aggfnoid"].number() >= first_recent_oid);
  };
  if (!query_["targetList"].contains(keeps_order)) return;
  const std::function<void(const StoredNode&)> add = [&](const StoredNode& node) {
    if (node.kind == "QUERY") return;
    if (!node["aggdistinct"] && !node["aggorder"]) return void(std::ranges::for_each(node.children, add));
    for (const StoredNode& argument : node["args"].children)
      shared_.scans.sorted_by.merge(value_of(argument["expr"], false).sources_of_order());
  };
  for (const char* clause : {"targetList", "havingQual"}) add(query_[clause]);
}

void QueryTracer::take_rows_of(const Traced& input) {
  result_.add_reads(input);
  result_.indexes.insert(input.indexes.begin(), input.indexes.end());
  result_.is_filtered |= input.is_filtered;
  result_.has_join |= input.has_join;
  result_.merges_rows |= input.merges_rows;
  result_.filter_depends_on_caller |= input.filter_depends_on_caller;
}

// Returns the items below a node of the join tree.
QueryTracer::Indexes QueryTracer::survey(const StoredNode& node) {
  if (node.kind == "RANGETBLREF") {
    item(node["rtindex"].number());
    return {node["rtindex"].number()};
  }
  const Indexes left = node.kind == "JOINEXPR" ? survey(node["larg"]) : Indexes();
  const Indexes right = node.kind == "JOINEXPR" ? survey(node["rarg"]) : Indexes();
  Indexes all = left;
  all.insert(right.begin(), right.end());
  for (const StoredNode& each : node["fromlist"].children) all.merge(survey(each));
  const Ties ties = read_condition(node["quals"]);
  const std::int64_t type = node["jointype"].number();
  result_.filter_depends_on_caller |= type == inner_join
                                          ? ties.apply(shared_.scans, scans_of(all))
                                          : ties.apply_to_join(shared_.scans, {scans_of(left), type != left_join},
                                                               {scans_of(right), type != right_join});
  if (&node == &query_["jointree"]) links_of_where_ = ties.links;
  return all;
}

ScanSet QueryTracer::scans_of(const Indexes& items) {
  ScanSet scans;
  for (const std::int64_t index : items) {
    for (std::size_t scan = item(index).first_scan; scan < item(index).end_of_scans; ++scan) scans.insert(scan);
  }
  return scans;
}

QueryTracer& QueryTracer::above(std::int64_t levels) {
  return levels == 0 || outer_ == nullptr ? *this : outer_->above(levels - 1);
}

QueryTracer::Item& QueryTracer::item(std::int64_t index) {
  const auto [known, is_new] = items_.try_emplace(index);
  if (is_new) {
    const std::size_t first_scan = shared_.scans.all.size();
    Traced traced = trace_entry(query_["rtable"].children.at(static_cast<std::size_t>(index - 1)));
    known->second = {std::move(traced), first_scan, shared_.scans.all.size()};
  }
  return known->second;
}

const QueryTracer::Subquery& QueryTracer::subquery(const StoredNode& query, bool is_shown) {
  const auto [known, is_new] = subqueries_.try_emplace({&query, is_shown});
  Subquery& found = known->second;
  if (!is_new) return found;
  const std::size_t first_scan = shared_.scans.all.size();
  QueryTracer inner(query, this, shared_, is_shown);
  found.traced = inner.trace();
  found.links_of_where = std::move(inner.links_of_where_);
  for (std::size_t scan = first_scan; scan < shared_.scans.all.size(); ++scan) found.scans.insert(scan);
  return found;
}

Traced QueryTracer::trace_entry(const StoredNode& entry) {
  const std::int64_t kind = entry["rtekind"].number();
  if (kind == subquery_entry) return QueryTracer(entry["subquery"], this, shared_, is_shown_).trace();
  if (kind == cte_entry) return above(entry["ctelevelsup"].number()).cte(entry["ctename"].text, is_shown_);
  Traced traced;
  if (kind == relation_entry) {
    traced = with_its_scans_added(shared_.tracer.relation(entry["relid"].number(), shared_.as_role), is_shown_);
    if (entry["tablesample"]) traced.leave_rows_out();
    traced.is_repeatable &= !entry["tablesample"];
  } else if (aliases_in(entry)) {
    for (const StoredNode& alias : aliases_in(entry).children) traced.columns.push_back(value_of(alias, is_shown_));
  } else {
    traced.any_other_column.sources = sources_of(entry, is_shown_);
    traced.any_other_column.is_the_tenant =
        shared_.tracer.names_tenant(entry) && !reads_rows(entry) && !entry["values_lists"];
    traced.any_other_column.is_looked_up = shared_.tracer.calls_a_lookup(entry);
    add_columns_of_function(entry, traced);
    // PostgreSQL may put a function's own query in its place.
    traced.has_unknown_source = traced.can_quote_values =
        entry.contains([](const StoredNode& node) { return node["funcid"].number() >= first_user_oid; });
    traced.filter_depends_on_caller = shared_.tracer.may_read_setting(entry, shared_.as_role);
    traced.has_fallible_column = is_fallible(entry, shared_.tracer);
    if (traced.has_unknown_source) traced.leave_rows_out();
  }
  return traced;
}

// Only a standard body tells them apart.
void QueryTracer::add_columns_of_function(const StoredNode& entry, Traced& traced) {
  if (entry["functions"].children.size() != 1) return;
  const StoredNode& function = entry["functions"].children[0];
  const Traced* body = shared_.tracer.function(function["funcexpr"]["funcid"].number());
  if (body == nullptr || !is_shown_ || std::ssize(body->columns) != function["funccolcount"].number() ||
      body->columns.size() == 1)
    return;
  const Sources arguments = sources_of(function["funcexpr"]["args"], is_shown_);
  for (const ColumnLineage& own : body->columns) {
    ColumnLineage& column = traced.columns.emplace_back(traced.any_other_column);
    column.sources = own.sources;
    base::insert_all(column.sources, arguments);
  }
}

Traced QueryTracer::cte(std::string_view name, bool is_shown) {
  const std::vector<StoredNode>& all = query_["cteList"].children;
  const auto definition = std::ranges::find(all, name, [](const StoredNode& each) { return each["ctename"].text; });
  Traced traced;
  if (definition == all.end()) return traced;
  // Within itself, its columns stand in for their sources.
  const auto stand_in = [&](std::size_t i) {
    return RelationColumn{{"", fmt::format("{}", fmt::ptr(&*definition))}, std::to_string(i)};
  };
  if (!ctes_under_way_.insert(name).second) {
    for (std::size_t i = 0; i < (*definition)["ctecolnames"].children.size(); ++i)
      traced.columns.push_back({.sources = {stand_in(i)}});
    return traced;
  }
  QueryTracer inner((*definition)["ctequery"], this, shared_, is_shown);
  inner.is_recursive_ = (*definition)["cterecursive"].is_true();
  traced = inner.trace();
  ctes_under_way_.erase(name);
  if (!inner.is_recursive_) return traced;
  // Each round may move a value to another column.
  for (std::size_t i = 0; i < traced.columns.size(); ++i) {
    Sources& own = traced.columns[i].sources;
    own.erase(stand_in(i));
    const auto fill_in = [&](Sources& sources) {
      if (sources.erase(stand_in(i)) > 0) base::insert_all(sources, own);
    };
    for (ColumnLineage& column : traced.columns) fill_in(column.sources);
    fill_in(shared_.scans.sorted_by);
    fill_in(traced.columns_read);
  }
  traced.any_other_column.sources = traced.all_sources();  // SEARCH and CYCLE add some.
  for (ColumnLineage& column : traced.columns) {
    column.storage = {};
    for (ScanColumn& origin : column.origins) origin.can_restrict = false;
    column.orders_rows = false;
  }
  return traced;
}

Traced QueryTracer::with_its_scans_added(Traced traced, bool is_shown) {
  for (Scan& scan : traced.scans.all) scan.is_shown &= is_shown;
  const std::size_t offset = shared_.scans.append(std::exchange(traced.scans, {}));
  if (shared_.scans.all.size() > most_queries_and_scans) throw NodeTreeTooDeep();
  for (ColumnLineage& column : traced.columns) {
    for (ScanColumn& origin : column.origins) origin.scan += offset;
  }
  return traced;
}

}  // namespace policy
