// A condition ties a row to the tenant only if every way in which it can hold does so.

#include <algorithm>

#include "base/text.h"
#include "policy/lineage/tracer.h"

namespace policy {
namespace {

bool is_match(const StoredNode& node) {
  const Oid symbol = node["opno"].number();
  const bool is_for_any = node.kind == "OPEXPR" || (node.kind == "SCALARARRAYOPEXPR" && node["useOr"].is_true());
  return is_for_any && (base::contains(matching_operator_ids, symbol) || symbol >= first_user_oid);
}

bool is_test_for_null(const StoredNode& node) { return node.kind == "NULLTEST" && node["nulltesttype"].number() == 0; }

bool names_the_role(const StoredNode& expression) {
  constexpr std::int64_t first_about_roles = 9;  // Of SQLValueFunctionOp.
  return expression.contains([](const StoredNode& node) {
    return node.kind == "SQLVALUEFUNCTION" && node["op"].number() >= first_about_roles;
  });
}

void add_alternatives(const StoredNode& condition, std::vector<const StoredNode*>& alternatives) {
  if (condition["boolop"].text != "or") return alternatives.push_back(&condition);
  for (const StoredNode& part : condition["args"].children) add_alternatives(part, alternatives);
}

template <class Item>
void add_all(const std::vector<Item>& more, std::vector<Item>& items) {
  items.insert(items.end(), more.begin(), more.end());
}

void add_links(const ColumnLineage& restricted, const ColumnLineage& other, std::vector<Link>& links) {
  if (!other.is_only_its_origins) return;
  for (const ScanColumn& origin : restricted.origins) links.push_back({origin, other.origins});
}

}  // namespace

std::optional<std::set<std::string>> QueryTracer::tie_of_policies(const std::vector<StoredNode>& conditions,
                                                                  const Traced& table, Tracer& tracer, bool as_role) {
  const StoredNode no_query;
  Shared shared{tracer, as_role, true, table.scans};
  QueryTracer policy(no_query, nullptr, shared, false);
  policy.items_[1] = {table, 0, 1};
  const std::optional<Ties> ties = policy.ties_of_alternatives(conditions);
  if (!ties) return std::nullopt;
  std::set<std::string> names;
  for (const ScanColumn& column : ties->pinned) names.insert(column.name);
  return names;
}

// `items` are those whose rows it can remove.
void QueryTracer::apply(const StoredNode& condition, const Indexes& items) {
  if (!condition) return;
  sources_of(condition, false);
  result_.filter_depends_on_caller |=
      shared_.tracer.may_read_setting(condition, shared_.as_role) || names_the_role(condition);
  result_.can_fail_on_hidden_row |= is_fallible(condition);
  const auto can_remove = [&](const ScanColumn& column) {
    return std::ranges::any_of(items, [&](std::int64_t index) {
      return column.scan >= item(index).first_scan && column.scan < item(index).end_of_scans;
    });
  };
  const Ties ties = ties_of(condition);
  Scans& scans = shared_.scans;
  for (const ScanColumn& column : ties.pinned) {
    if (!can_remove(column)) continue;
    scans.all[column.scan].is_isolated = result_.filter_depends_on_caller = true;
    scans.compared_with_tenant.insert(column.name);
  }
  for (const ScanColumn& column : ties.null_columns) {
    if (can_remove(column)) scans.all[column.scan].null_columns.insert(column.name);
  }
  const bool is_where = &condition == &query_["jointree"]["quals"];
  for (const Link& link : ties.links) {
    if (can_remove(link.restricted)) {
      scans.links.push_back(link);
      const auto is_isolated = [&](const ScanColumn& other) { return scans.all[other.scan].is_isolated; };
      result_.filter_depends_on_caller |=
          !is_isolated(link.restricted) && std::ranges::any_of(link.others, is_isolated);
    } else if (is_where) {
      links_to_outer_rows_.push_back(link);
    }
  }
}

QueryTracer::Ties QueryTracer::ties_of(const StoredNode& condition) {
  const std::vector<StoredNode>& operands = condition["args"].children;
  const std::string_view connective = condition["boolop"].text;
  Ties ties;
  if (connective == "and") {
    for (const StoredNode& part : operands) {
      const Ties more = ties_of(part);
      add_all(more.pinned, ties.pinned);
      add_all(more.links, ties.links);
      add_all(more.null_columns, ties.null_columns);
    }
  } else if (connective == "or") {
    return ties_of_alternatives(operands).value_or(Ties());
  } else if (connective == "not" && operands.at(0).kind == "DISTINCTEXPR") {
    return ties_of_comparison(operands[0]["args"].children);
  } else if (is_match(condition)) {
    return ties_of_comparison(operands);
  } else if (condition.kind == "SUBLINK") {
    return ties_of_subquery(condition);
  } else if (is_test_for_null(condition)) {
    ties.null_columns = value_of(condition["arg"], false).origins;
  } else if (condition.kind == "FUNCEXPR" && shared_.tracer.depends_on_tenant(condition, shared_.as_role)) {
    // As in is_member_of(org_id).
    for (const StoredNode& argument : operands) add_all(value_of(argument, false).origins, ties.pinned);
  }
  return ties;
}

// Rows whose tenant is NULL are everyone's, so an alternative may admit those.
std::optional<QueryTracer::Ties> QueryTracer::ties_of_alternatives(const std::vector<StoredNode>& conditions) {
  std::vector<const StoredNode*> alternatives;
  for (const StoredNode& condition : conditions) add_alternatives(condition, alternatives);
  std::erase_if(alternatives, [&](const StoredNode* each) { return admits_by_caller(*each); });
  std::vector<Ties> each;
  Ties all;
  for (const StoredNode* alternative : alternatives)
    add_all(each.emplace_back(ties_of(*alternative)).pinned, all.pinned);
  const std::vector<ScanColumn> candidates = all.pinned;
  const auto is_pinned = [&](const ScanColumn& column) {
    return std::ranges::any_of(
        candidates, [&](const ScanColumn& other) { return other.scan == column.scan && other.name == column.name; });
  };
  for (const Ties& ties : each) {
    std::vector<ScanColumn> tied = ties.pinned;
    std::ranges::copy_if(ties.null_columns, std::back_inserter(tied), is_pinned);
    std::erase_if(all.pinned, [&](const ScanColumn& column) {
      return std::ranges::count(tied, column.scan, &ScanColumn::scan) == 0;
    });
  }
  return all.pinned.empty() && !each.empty() ? std::nullopt : std::optional(all);
}

// False admits no one, and `is_admin()` or `current_setting('app.bypass') = 'on'` only whom its author has chosen.
// That the tenant is set, or is not empty, is true of every caller.
bool QueryTracer::admits_by_caller(const StoredNode& condition) {
  if (condition.kind == "CONST") return condition.bytes().find_first_not_of('\0') == std::string::npos;
  if (condition["boolop"].text == "and") {
    return std::ranges::any_of(condition["args"].children,
                               [this](const StoredNode& part) { return admits_by_caller(part); });
  }
  const bool is_a_choice =
      is_match(condition) || base::is_any_of(condition.kind, {"FUNCEXPR", "SUBLINK", "COERCEVIAIO"});
  return is_a_choice && !names_a_column(condition) && shared_.tracer.may_read_setting(condition, shared_.as_role);
}

QueryTracer::Ties QueryTracer::ties_of_comparison(const std::vector<StoredNode>& operands) {
  Ties ties;
  if (operands.size() != 2) return ties;
  const std::array sides{value_of(operands[0], false), value_of(operands[1], false)};
  for (std::size_t i = 0; i < 2; ++i) {
    const StoredNode& other = operands[1 - i];
    const bool is_tenant = sides[1 - i].is_the_tenant || (shared_.is_policy && !names_a_column(other) &&
                                                          shared_.tracer.depends_on_tenant(other, shared_.as_role));
    add_links(sides[i], sides[1 - i], ties.links);
    if (!is_tenant) continue;
    add_all(sides[i].origins, ties.pinned);
    // As in lower(org) or settings ->> 'org'. That column is no tenant's by its name.
    operands[i].contains([&](const StoredNode& node) {
      if (node.kind != "VAR" || !sides[i].origins.empty() || node["varlevelsup"].number() > 0)
        return node.kind == "QUERY";
      for (const ScanColumn& origin : value_of(node, false).origins) ties.pinned.push_back({origin.scan});
      return false;
    });
  }
  return ties;
}

// A subquery that names the tenant is its author's way to find that tenant's rows, and so is any in a policy.
QueryTracer::Ties QueryTracer::ties_of_subquery(const StoredNode& link) {
  constexpr std::int64_t exists_link = 0;
  constexpr std::int64_t any_link = 2;
  constexpr std::int64_t value_link = 4;
  const StoredNode& query = link["subselect"];
  const std::int64_t type = link["subLinkType"].number();
  const bool is_deliberate =
      shared_.is_policy ? shared_.tracer.depends_on_tenant(query, shared_.as_role) : shared_.tracer.names_tenant(query);
  const std::size_t first_inner_scan = shared_.scans.all.size();
  QueryTracer inner(query, this, shared_, false);
  const Traced traced = inner.trace();
  Ties ties;
  if (type == exists_link && !query["hasAggs"].is_true()) {
    ties.links = std::move(inner.links_to_outer_rows_);
  } else if (type == any_link && is_match(link["testexpr"])) {
    const ColumnLineage tested = value_of(link["testexpr"]["args"].children.at(0), false);
    add_links(tested, traced.column(1), ties.links);
    if (is_deliberate) ties.pinned = tested.origins;
  } else if (type == value_link && !query["jointree"]["fromlist"] && !query["setOperations"]) {
    // As in (SELECT is_member_of(org_id)).
    return inner.ties_of(query["targetList"].children.at(0)["expr"]);
  }
  for (const Link& each : ties.links) {
    if (is_deliberate && type == exists_link && each.restricted.scan < first_inner_scan)
      ties.pinned.push_back(each.restricted);
  }
  return ties;
}

}  // namespace policy
