// A condition ties a row to the tenant only if every way in which it can hold does so.

#include <algorithm>

#include "base/text.h"
#include "policy/lineage/fallibility.h"
#include "policy/lineage/tracer.h"

namespace policy {
namespace {

bool is_match(const StoredNode& node) {
  const Oid symbol = node["opno"].number();
  const bool is_for_any = node.kind == "OPEXPR" || (node.kind == "SCALARARRAYOPEXPR" && node["useOr"].is_true());
  return is_for_any && (base::contains(matching_operator_ids, symbol) || symbol >= first_user_oid);
}

bool is_equality(const StoredNode& match) {
  return match.kind == "OPEXPR" && !base::contains(containment_operator_ids, match["opno"].number());
}

bool is_test_for_null(const StoredNode& node) { return node.kind == "NULLTEST" && node["nulltesttype"].number() == 0; }

bool names_the_role(const StoredNode& expression) {
  constexpr std::int64_t first_about_roles = 9;  // Of SQLValueFunctionOp.
  return expression.contains([](const StoredNode& node) {
    return node.kind == "SQLVALUEFUNCTION" && node["op"].number() >= first_about_roles;
  });
}

// False, NULL or an empty text.
bool is_blank(const StoredNode& node) {
  return node.kind == "CONST" && node.bytes().find_first_not_of('\0') == std::string::npos;
}

bool is_true(const StoredNode& node) { return node.kind == "CONST" && !is_blank(node); }

// x of `x IS TRUE`, `x = true` or `COALESCE(x, false)`.
const StoredNode& unwrapped(const StoredNode& condition) {
  if (condition.kind == "BOOLEANTEST" && condition["booltesttype"].number() == 0) return unwrapped(condition["arg"]);
  const std::vector<StoredNode>& operands = condition["args"].children;
  const bool is_wrapper = operands.size() == 2 &&
                          (condition.kind == "COALESCEEXPR" ? is_blank(operands[1])
                                                            : condition.kind == "OPEXPR" && is_true(operands[1]) &&
                                                                  condition["opno"].number() == boolean_equality_id);
  return is_wrapper ? unwrapped(operands[0]) : condition;
}

// One of them holds wherever the condition does.
void add_alternatives(const StoredNode& wrapped, std::vector<const StoredNode*>& alternatives) {
  const StoredNode& condition = unwrapped(wrapped);
  if (condition["boolop"].text == "or") {
    for (const StoredNode& part : condition["args"].children) add_alternatives(part, alternatives);
  } else if (condition.kind == "CASEEXPR" && !condition["arg"]) {
    for (const StoredNode& arm : condition["args"].children)
      add_alternatives(is_true(arm["result"]) ? arm["expr"] : arm["result"], alternatives);
    add_alternatives(condition["defresult"], alternatives);
  } else {
    alternatives.push_back(&condition);
  }
}

// As `m.org = org` does, where the second was meant to be the outer row's.
bool compares_a_column_with_itself(const StoredNode& query) {
  return query.contains([](const StoredNode& node) {
    const std::vector<StoredNode>& operands = node["args"].children;
    if (node.kind != "OPEXPR" || operands.size() != 2) return false;
    const StoredNode& left = under_stored_casts(operands[0]);
    const StoredNode& right = under_stored_casts(operands[1]);
    return left.kind == "VAR" && std::ranges::all_of(std::array{"varno", "varattno", "varlevelsup"},
                                                     [&](auto field) { return left[field].text == right[field].text; });
  });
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

std::optional<Ties> QueryTracer::ties_of_policies(const std::vector<StoredNode>& conditions, const Traced& table,
                                                  Tracer& tracer, bool as_role) {
  const StoredNode no_query;
  Shared shared{tracer, as_role, true, table.scans};
  QueryTracer policy(no_query, nullptr, shared, false);
  policy.items_[1] = {table, 0, 1};
  return policy.ties_of_alternatives(conditions);
}

// `items` are those whose rows it can remove.
void QueryTracer::apply(const StoredNode& condition, const Indexes& items) {
  if (!condition) return;
  sources_of(condition, false);
  result_.filter_depends_on_caller |=
      shared_.tracer.may_read_setting(condition, shared_.as_role) || names_the_role(condition);
  result_.can_fail_on_hidden_row |= is_fallible(condition);
  const auto can_remove = [&](const ScanColumn& column) {
    return column.can_restrict && std::ranges::any_of(items, [&](std::int64_t index) {
             return column.scan >= item(index).first_scan && column.scan < item(index).end_of_scans;
           });
  };
  const Ties ties = ties_of(condition);
  Scans& scans = shared_.scans;
  for (const ScanColumn& column : ties.pinned) {
    // Where an outer join has added NULLs, admitting those tells which rows had a match that is not shown.
    if (!can_remove(column) || (ties.may_be_shared && scans.all[column.scan].is_optional)) continue;
    scans.all[column.scan].is_isolated = result_.filter_depends_on_caller = true;
    scans.all[column.scan].may_be_shared |= ties.may_be_shared;
    scans.all[column.scan].tied_by.insert(column.name);
    scans.compared_with_tenant.insert(column.name);
  }
  for (const ScanColumn& column : ties.null_columns) {
    if (can_remove(column) && !scans.all[column.scan].is_optional)
      scans.all[column.scan].null_columns.insert(column.name);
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

Ties QueryTracer::ties_of(const StoredNode& wrapped) {
  const StoredNode& condition = unwrapped(wrapped);
  const std::vector<StoredNode>& operands = condition["args"].children;
  const std::string_view connective = condition["boolop"].text;
  Ties ties;
  if (connective == "and") {
    for (const StoredNode& part : operands) {
      const Ties more = ties_of(part);
      add_all(more.pinned, ties.pinned);
      add_all(more.links, ties.links);
      add_all(more.null_columns, ties.null_columns);
      ties.may_be_shared |= more.may_be_shared;
    }
  } else if (connective == "or" || (condition.kind == "CASEEXPR" && !condition["arg"])) {
    return ties_of_alternatives({condition}).value_or(Ties());
  } else if (connective == "not" && operands.at(0).kind == "DISTINCTEXPR") {
    return ties_of_comparison(operands[0]["args"].children);
  } else if (is_match(condition)) {
    ties = ties_of_comparison(operands);
    ties.may_be_shared |= !ties.pinned.empty() && !is_equality(condition);
  } else if (condition.kind == "SUBLINK") {
    return ties_of_subquery(condition);
  } else if (is_test_for_null(condition)) {
    ties.null_columns = value_of(condition["arg"], false).origins;
  } else if (condition.kind == "FUNCEXPR" && shared_.tracer.depends_on_tenant(condition, shared_.as_role)) {
    // As in is_member_of(org_id).
    for (const StoredNode& argument : operands) add_all(value_of(argument, false).origins, ties.pinned);
    ties.may_be_shared = !ties.pinned.empty();
  }
  return ties;
}

// Rows whose tenant is NULL are everyone's, so an alternative may admit those.
std::optional<Ties> QueryTracer::ties_of_alternatives(const std::vector<StoredNode>& conditions) {
  std::vector<const StoredNode*> alternatives;
  for (const StoredNode& condition : conditions) add_alternatives(condition, alternatives);
  if (std::ranges::all_of(alternatives, [](const StoredNode* each) { return is_blank(*each); })) return Ties();
  std::erase_if(alternatives, [&](const StoredNode* each) { return admits_by_caller(*each); });
  std::vector<Ties> each;
  Ties all;
  for (const StoredNode* alternative : alternatives)
    add_all(each.emplace_back(ties_of(*alternative)).pinned, all.pinned);
  all.may_be_shared = each.size() > 1 || std::ranges::any_of(each, &Ties::may_be_shared);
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
  return all.pinned.empty() ? std::nullopt : std::optional(all);
}

// False admits no one, and `is_admin()` or `current_setting('app.bypass') = 'on'` only whom its author has chosen.
// The tenant is always set, and no other setting is: a test for either may be true of every caller.
bool QueryTracer::admits_by_caller(const StoredNode& wrapped) {
  const StoredNode& condition = unwrapped(wrapped);
  const std::vector<StoredNode>& operands = condition["args"].children;
  if (condition["boolop"].text == "and") {
    return std::ranges::any_of(operands, [this](const StoredNode& part) { return admits_by_caller(part); });
  }
  if (is_blank(condition) || (is_test_for_null(condition) && is_tenant_setting(condition["arg"]))) return true;
  if (names_a_column(condition) || !shared_.tracer.may_read_setting(condition, shared_.as_role)) return false;
  if (const StoredNode& query = condition["subselect"]) {
    if (query["jointree"]["fromlist"]) return !compares_a_column_with_itself(query);
    return condition["subLinkType"].number() == value_link &&
           admits_by_caller(query["targetList"].children.at(0)["expr"]);
  }
  if (is_match(condition)) {
    const bool is_constant_first = operands.at(0).kind == "CONST";
    const StoredNode& constant = operands.at(is_constant_first ? 0 : 1);
    const StoredNode& read = operands.at(is_constant_first ? 1 : 0);
    if (constant.kind == "CONST" && constant.bytes().empty()) return is_tenant_setting(read);
    return !read.contains([&](const StoredNode& node) {
      return node.kind == "COALESCEEXPR" && node["args"].children.back().kind == "CONST" &&
             node["args"].children.back().bytes() == constant.bytes();
    });
  }
  return condition.kind == "COERCEVIAIO" ||
         (condition.kind == "FUNCEXPR" && !shared_.tracer.bodies().may_test_presence(condition["funcid"].number()));
}

// Itself, as it is or with an empty one replaced.
bool QueryTracer::is_tenant_setting(const StoredNode& expression) const {
  const StoredNode& value = under_stored_casts(expression);
  const std::vector<StoredNode>& operands = value["args"].children;
  if (value.kind == "COALESCEEXPR" || (value.kind == "NULLIFEXPR" && is_blank(operands.at(1))))
    return is_tenant_setting(operands.at(0));
  return base::contains(current_setting_ids, value["funcid"].number()) && shared_.tracer.names_tenant(value);
}

Ties QueryTracer::ties_of_comparison(const std::vector<StoredNode>& operands) {
  Ties ties;
  if (operands.size() != 2) return ties;
  const std::array sides{value_of(operands[0], false), value_of(operands[1], false)};
  for (std::size_t i = 0; i < 2; ++i) {
    const StoredNode& other = operands[1 - i];
    const bool is_tenant =
        sides[1 - i].is_the_tenant || is_tenant_setting(other) ||
        (shared_.is_policy && !names_a_column(other) && shared_.tracer.depends_on_tenant(other, shared_.as_role));
    add_links(sides[i], sides[1 - i], ties.links);
    if (const StoredNode& link = under_stored_casts(other);
        link.kind == "SUBLINK" && base::contains(std::array{value_link, array_link}, link["subLinkType"].number())) {
      const Ties found = ties_of_lookup(link["subselect"], operands[i]);
      add_all(found.pinned, ties.pinned);
      add_all(found.links, ties.links);
      ties.may_be_shared |= found.may_be_shared;
    }
    if (!is_tenant) continue;
    add_all(sides[i].origins, ties.pinned);
    ties.may_be_shared |= sides[i].origins.empty();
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

Ties QueryTracer::ties_of_subquery(const StoredNode& link) {
  const StoredNode& query = link["subselect"];
  const std::int64_t type = link["subLinkType"].number();
  if (type == exists_link) return ties_of_lookup(query, {});
  if (type == any_link && is_match(link["testexpr"]))
    return ties_of_lookup(query, link["testexpr"]["args"].children.at(0));
  if (type != value_link || query["jointree"]["fromlist"] || query["setOperations"]) return {};
  // As in (SELECT is_member_of(org_id)).
  return QueryTracer(query, this, shared_, false).ties_of(query["targetList"].children.at(0)["expr"]);
}

// Of a subquery that must find a row, and in it the value `tested`, if there is one. One that names the tenant is its
// author's way to find that tenant's rows, and so is any in a policy.
Ties QueryTracer::ties_of_lookup(const StoredNode& query, const StoredNode& tested) {
  const bool is_deliberate =
      shared_.is_policy ? shared_.tracer.depends_on_tenant(query, shared_.as_role) : shared_.tracer.names_tenant(query);
  const std::size_t first_inner_scan = shared_.scans.all.size();
  QueryTracer inner(query, this, shared_, false);
  const Traced traced = inner.trace();
  const ColumnLineage value = tested ? value_of(tested, false) : ColumnLineage();
  Ties ties;
  if (!query["hasAggs"].is_true()) ties.links = std::move(inner.links_to_outer_rows_);
  for (const Link& each : ties.links) {
    if ((tested ? value.is_the_tenant : is_deliberate) && each.restricted.scan < first_inner_scan)
      ties.pinned.push_back(each.restricted);
  }
  add_links(value, traced.column(1), ties.links);
  if (is_deliberate) add_all(value.origins, ties.pinned);
  ties.may_be_shared = std::ranges::any_of(ties.pinned, &ScanColumn::is_unique);
  return ties;
}

}  // namespace policy
