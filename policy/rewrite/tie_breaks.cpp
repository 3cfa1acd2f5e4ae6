#include "policy/rewrite/tie_breaks.h"

#include <fmt/core.h>

#include <map>

#include "base/text.h"
#include "policy/parse/expressions.h"
#include "policy/resolve/column_name.h"
#include "policy/rewrite/wanted_columns.h"

namespace policy {
namespace {

std::string_view owner_in(const Node& column) {
  const Node& fields = column["fields"];
  return fields.size() > 1 ? fields.at(fields.size() - 2).string() : "";
}

// Each with its owner, if the text has one.
using JoinedColumns = std::multimap<std::string_view, std::string_view>;

JoinedColumns joined_columns(const Node& select) {
  JoinedColumns joined;
  for_each_node(select, [&](const Node& node) {
    for (const Node& name : node["usingClause"]) joined.emplace(name.string(), "");
    const std::array sides{&under_casts(node["lexpr"]), &under_casts(node["rexpr"])};
    if (!sides[0]->is("ColumnRef") || !sides[1]->is("ColumnRef")) return;
    for (const Node* side : sides) joined.emplace((*side)["fields"].last_name(), owner_in(*side));
  });
  return joined;
}

bool may_be_among(const Node& node, const JoinedColumns& joined) {
  const auto [first, after] = joined.equal_range(node["fields"].last_name());
  return std::any_of(first, after, [&](const auto& each) {
    return each.second.empty() || owner_in(node).empty() || each.second == owner_in(node);
  });
}

// All that a sort key may stand for: itself, or an output that it names or numbers.
std::vector<const Node*> meanings_of(const Node& key, const Original& flat) {
  std::vector<const Node*> meanings{&key};
  const Node& targets = (*flat.statement.select)["targetList"];
  const bool has_star = std::ranges::any_of(targets, [](const Node& target) { return ends_in_star(target["val"]); });
  for (const Node& target : targets) {
    const auto name = [&] {
      return target["name"] ? std::string(target["name"].text()) : column_name(target["val"], flat.resolution);
    };
    const bool is_numbered = key["ival"] && (has_star || key["ival"]["ival"].number() == &target - targets.begin() + 1);
    if (is_numbered || (key["fields"].size() == 1 && key["fields"].last_name() == name()))
      meanings.push_back(&target["val"]);
  }
  return meanings;
}

bool may_name(const Node& node, const std::set<std::string>& indexed) {
  if (indexed.empty() || !(node.is("ColumnRef") || node.is("A_Indirection"))) return false;
  return node.is("A_Indirection") || ends_in_star(node) || indexed.contains("") || names_column(node, indexed);
}

// The planner may simplify any expression to one of its columns, but for those under an aggregate or date_trunc.
bool may_be_indexed(const Node& value, const std::set<std::string>& indexed) {
  if (is_aggregate_call(value) || (value["funcname"].last_name() == "date_trunc" && !indexed.contains("")))
    return false;
  return may_name(value, indexed) ||
         std::ranges::any_of(value, [&](const Node& part) { return may_be_indexed(part, indexed); });
}

bool is_computed(const Node& value) { return !value.is("ColumnRef") && !value.is("A_Const"); }

bool wants_an_order(const Node& node) {
  return node.is("SortBy") || node["groupClause"] || node["distinctClause"] || node["over"] || node["agg_distinct"];
}

}  // namespace

bool may_scan_backward(const Restriction& restriction, const Protection& protection) {
  if (restriction.skips_nulls) return false;  // For min or max, any of the tied rows will do.
  return std::ranges::any_of(restriction.order, [&](const Restriction::SortKey& key) {
    return !(key.direction.starts_with(" DESC") ? protection.indexed_ascending : protection.indexed_descending).empty();
  });
}

bool may_scan_backward(const Original& flat) {
  std::set<std::string> ascending;
  std::set<std::string> descending;
  for (const auto& [view, protection] : flat.database.protections) {
    base::insert_all(ascending, protection.indexed_ascending);
    base::insert_all(descending, protection.indexed_descending);
  }
  if (ascending.empty() && descending.empty()) return false;
  const Node& select = *flat.statement.select;
  const JoinedColumns joined = joined_columns(select);
  const auto has_joined = [&](const std::set<std::string>& names) {
    return std::ranges::any_of(joined, [&](const auto& each) { return names.contains(std::string(each.first)); });
  };
  // Groups, windows and merge joins want their rows ascending.
  const bool has_descending = has_node(select, [&](const Node& node) { return may_name(node, descending); });
  if (has_joined(descending) || (has_descending && has_node(select, wants_an_order))) return true;
  // The planner may sort by either of two columns that a join equates.
  const auto is_equated = [&](const Node& node) { return has_joined(ascending) && may_be_among(node, joined); };
  const auto may_follow_index = [&](const Node* value) {
    return may_be_indexed(*value, ascending) || (!is_aggregate_call(*value) && has_node(*value, is_equated));
  };
  return has_node(select, [&](const Node& node) {
    return (node["sortby_dir"].text() == "SORTBY_DESC" || node["useOp"]) && node.is("SortBy") &&
           std::ranges::any_of(meanings_of(node["node"], flat), may_follow_index);
  });
}

// A key is computed before the sort, so its error would come from the row that the scan met first.
bool can_take_tie_breaks(const Original& flat) {
  const Node& select = *flat.statement.select;
  const auto has_computed_key = [&](const Node& item) {
    return std::ranges::any_of(meanings_of(item["node"], flat), [](const Node* value) { return is_computed(*value); });
  };
  const auto cannot_wait = [](const Node& node) { return node.is("WindowDef") || node.is("A_Indirection"); };
  return select["sortClause"] && gives_a_row_for_each_row(select) && !has_node(select, cannot_wait) &&
         std::ranges::none_of(select["sortClause"], has_computed_key) &&
         select["limitOption"].text() != "LIMIT_OPTION_WITH_TIES";
}

// PostgreSQL computes a volatile output only after the sort. The subquery keeps the output's name, with or without AS.
void compute_outputs_after_sort(const Original& flat, Edits& edits) {
  const Node& targets = (*flat.statement.select)["targetList"];
  std::size_t from = edits.token_at(*std::ranges::min(flat.statement.relations, {}, [](const RelationUse& use) {
                                       return use.node->location();
                                     }).node);
  while (!edits.is(from, "from") && from > 0) --from;
  for (const Node& target : targets) {
    if (!is_computed(target["val"])) continue;
    const std::size_t after = &target == &targets.back() ? from : edits.token_at(*std::next(&target)) - 1;
    edits.insert_before(edits.token_at(target),
                        SplicedSql().add(" CASE WHEN pg_catalog.random() < 0 THEN NULL ELSE (SELECT ", target));
    edits.insert_before(after, SplicedSql().add(") END ", target));
  }
}

std::vector<std::string> tie_breaks_for(const Source& source, const std::string& owner,
                                        std::vector<const Column*>& columns) {
  std::vector<const Column*> keys = shown_key_of(source);
  for (const Column* column : keys) base::add_once(columns, column);
  // The catalog's word for a key is not enough: it may be NULL, or occur twice.
  const bool is_proved = !keys.empty() && source.view->key.empty() && !keys[0]->facts->storage.has_unbound_children;
  for (const Column* column : columns) {
    if (!is_proved && column->facts->readable) base::add_once(keys, column);
  }
  std::vector<std::string> order;
  for (const Column* column : keys) {
    // Not every type has an order, but each has a text. That also tells 10 from 10.00, and 0 from -0.
    const std::string name = owner + '.' + quote_identifier(column->facts->name);
    const bool can_tie =
        !is_proved && base::is_any_of(column->facts->type->base_name, {"numeric", "real", "double precision"});
    order.push_back(has_only_comparisons(*column->facts) && !can_tie
                        ? name
                        : fmt::format("pg_catalog.concat({0}) COLLATE \"C\", {0} IS NULL", name));
  }
  return order;
}

}  // namespace policy
