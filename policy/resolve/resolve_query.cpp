#include <fmt/core.h>

#include "base/text.h"
#include "policy/parse/expressions.h"
#include "policy/parse/syntax_error.h"
#include "policy/resolve/column_name.h"
#include "policy/resolve/resolver.h"

namespace policy {
namespace {

using base::Code;
using base::Error;

constexpr int max_query_depth = 500;

// Stars can double a subquery's columns at each level.
constexpr std::size_t max_columns_in_all = 100'000;
constexpr std::size_t max_outputs = 1664;  // PostgreSQL's own limit.

// These are only names, or lists of other nodes.
bool is_inert(const Node& node) {
  return base::is_any_of(
      node.kind(), {"", "String", "Value", "Integer", "A_Star", "Alias", "List", "WithClause", "CTESearchClause"});
}

Error too_many_columns() {
  return {Code::input_too_large, "The statement's subqueries and joins hold too many columns.",
          "Name the columns that you need, in place of *."};
}

}  // namespace

Resolution::Resolution(const Statement& statement, const Catalog& catalog, const DatabaseFacts& database,
                       const Deadline& deadline) {
  Resolver resolver(*this, statement, catalog, database, deadline);
  root_ = &resolver.query(*statement.select, nullptr);
  resolver.require_accounted_for(*statement.select);
}

const Query& Resolver::query(const Node& select, const VisibleNames* outer, const Node* cte) {
  if (++depth_ > max_query_depth) throw nested_too_deeply();
  account_for(select);
  Query& query = resolution_.queries_.emplace_back(Query{.node = &select});
  resolution_.queries_by_node_[&select] = &query;

  const Node& definitions = select["withClause"]["ctes"];
  for (const Node& definition : definitions) ctes_[&definition].outer = outer;
  for (const Node& definition : definitions) this->cte(definition);

  VisibleNames visible{outer};
  if (select["larg"] || select["valuesLists"]) {
    select["larg"] ? set_operation(query, visible, cte) : values(query, visible);
    if (select["sortClause"]) {
      Columns columns = columns_of(query);
      const Source& result = add_source(select, select["larg"] ? "" : "*VALUES*", std::move(columns.fields));
      visible.entries.push_back({&add_range(result, columns.has_unknown)});
    }
  } else {
    plain_select(query, visible);
  }
  for (const Node& sort : select["sortClause"]) {
    account_for(sort);
    sort_or_group_item(sort["node"], query, visible, false);
  }

  // A set operation's LIMIT does not see its outputs.
  const VisibleNames seen_by_limit = select["larg"] ? VisibleNames{outer} : visible;
  expression(select["limitOffset"], seen_by_limit);
  expression(select["limitCount"], seen_by_limit);
  --depth_;
  return query;
}

// On demand, since under RECURSIVE one CTE may use a later one.
const Resolver::Cte& Resolver::cte(const Node& definition) {
  Cte& state = ctes_[&definition];
  if (std::exchange(state.started, true)) return state;
  account_for(definition);
  expression(definition["cycle_clause"], VisibleNames{});
  state.whole = &query(definition["ctequery"], state.outer, &definition);
  return state;
}

void Resolver::plain_select(Query& query, VisibleNames& visible) {
  const Node& select = *query.node;
  for (const Node& node : select["fromClause"]) {
    const Resolved resolved = from_item(node, visible);
    query.from.push_back(resolved.item);
    visible.entries.insert(visible.entries.end(), resolved.entries.begin(), resolved.entries.end());
  }
  for (const Node& node : select["targetList"]) {
    target(node, query, visible);
    if (query.outputs.size() > max_outputs) throw too_many_columns();
  }
  for (const std::string_view clause : {"whereClause", "havingClause", "windowClause"})
    expression(select[clause], visible);
  for (const Node& item : select["groupClause"]) sort_or_group_item(item, query, visible, true);
  for (const Node& item : select["distinctClause"]) sort_or_group_item(item, query, visible, false);
}

void Resolver::set_operation(Query& query, const VisibleNames& visible, const Node* cte) {
  query.left = &this->query((*query.node)["larg"], &visible);
  if (cte != nullptr) ctes_[cte].first_arm = query.left;
  query.right = &this->query((*query.node)["rarg"], &visible);
  query.has_unknown_outputs = query.left->has_unknown_outputs;
  const bool aligned = !query.has_unknown_outputs && !query.right->has_unknown_outputs &&
                       query.left->outputs.size() == query.right->outputs.size();
  spend(query.left->outputs.size());
  for (std::size_t i = 0; i < query.left->outputs.size(); ++i) {
    const Output& left = query.left->outputs[i];
    query.outputs.push_back(
        {left.name, aligned ? common_shape(left.shape, query.right->outputs[i].shape) : Shape::unknown()});
  }
}

void Resolver::values(Query& query, const VisibleNames& visible) {
  for (const Node& row : (*query.node)["valuesLists"]) {
    for (std::size_t i = 0; i < row["items"].size(); ++i) {
      const Node& item = row["items"].at(i);
      const Shape shape = expression(item, visible);
      if (i == query.outputs.size()) query.outputs.push_back({fmt::format("column{}", i + 1), shape});
      query.outputs[i].shape = common_shape(query.outputs[i].shape, shape);
      query.has_unknown_outputs |= ends_in_star(item);
    }
  }
  if (query.has_unknown_outputs) query.outputs.clear();
}

void Resolver::target(const Node& target, Query& query, const VisibleNames& visible) {
  const Node& value = target["val"];
  account_for(target);
  account_for(value);
  if (value.is("ColumnRef") && ends_in_star(value)) return expand_star(value, query, visible);
  Shape shape = expression(value, visible);
  if (!ends_in_star(value)) {
    std::string name = target["name"] ? std::string(target["name"].text()) : column_name(value, resolution_);
    query.has_unknown_outputs |= name.empty();
    if (!name.empty()) query.outputs.push_back({std::move(name), std::move(shape), &value});
  } else if (shape.kind == Shape::Kind::row) {
    spend(shape.fields->size());
    for (const Field& field : *shape.fields) query.outputs.push_back({field.name, field.shape, &value});
  } else {
    query.has_unknown_outputs = true;
  }
}

void Resolver::expand_star(const Node& reference, Query& query, const VisibleNames& visible) {
  const auto expand = [&](const Range& range) {
    use_every_column(reference, range);
    query.has_unknown_outputs |= range.has_unknown_columns;
    for (const Binding& binding : range.columns) {
      if (!binding.is_in_star) continue;
      query.outputs.push_back({std::string(binding.name), binding.column->shape, nullptr, binding.column});
    }
  };
  if (reference["fields"].size() > 1) return expand(range_of(reference, visible));
  for (const VisibleNames::Entry& entry : visible.entries) {
    if (entry.shows_bare_columns) expand(*entry.range);
  }
}

// A bare name or a number here may mean an output. GROUP BY prefers an input column of that name.
void Resolver::sort_or_group_item(const Node& item, const Query& query, const VisibleNames& visible,
                                  bool prefers_input) {
  account_for(item);
  if (item.is("GroupingSet") || (prefers_input && item["row_format"].text() == "COERCE_IMPLICIT_CAST")) {
    for (const Node& part : item[item.is("GroupingSet") ? "content" : "args"]) {
      sort_or_group_item(part, query, visible, prefers_input);
    }
    return;
  }
  std::size_t index = query.outputs.size();
  if (item.is("A_Const") && !query.has_unknown_outputs) {
    index = static_cast<std::size_t>(item["ival"]["ival"].number() - 1);
  } else if (item.is("ColumnRef") && item["fields"].size() == 1) {
    const std::string_view name = item["fields"].last_name();
    if (!prefers_input || visible.find_here(name).binding == nullptr) {
      index = static_cast<std::size_t>(std::ranges::find(query.outputs, name, &Output::name) - query.outputs.begin());
      if (index == query.outputs.size() && query.has_unknown_outputs) return;
    }
  }
  if (index < query.outputs.size()) {
    resolution_.outputs_by_node_[&item] = &query.outputs[index];
  } else {
    expression(item, visible);
  }
}

void Resolver::account_for(const Node& node) {
  deadline_.check();
  is_accounted_for_[node.id()] = true;
}

void Resolver::require_accounted_for(const Node& node) const {
  if (!is_accounted_for_[node.id()] && !is_inert(node)) {
    fail(node, "This part of the statement cannot be checked where it stands.",
         "Leave it out. A type's modifiers, as in numeric(10, 2), must be constants.");
  }
  for (const Node& child : node) require_accounted_for(child);
}

void Resolver::spend(std::size_t columns) {
  columns_spent_ += columns;
  if (columns_spent_ > max_columns_in_all) throw too_many_columns();
}

void Resolver::fail(const Node& at, std::string message, std::string hint) const {
  throw Error(Code::invalid_query, std::move(message), std::move(hint),
              at["location"] ? statement_.tree->position(at.location()) : 0);
}

}  // namespace policy
