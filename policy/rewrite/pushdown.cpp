#include "policy/rewrite/pushdown.h"

#include "base/text.h"
#include "policy/builtins/allowlists.h"
#include "policy/builtins/functions.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

bool has_in_outputs(const Node& select, const std::function<bool(const Node&)>& holds) {
  return has_node(select["targetList"], holds) || has_node(select["sortClause"], holds);
}

// Whether a condition on a column that it passes on may as well be applied before it.
bool lets_conditions_in(const Query& query) {
  const Node& select = *query.node;
  return !select["larg"] && !select["valuesLists"] && !select["limitCount"] && !select["limitOffset"] &&
         !select["distinctClause"] && !query.has_unknown_outputs &&
         !has_node(select["groupClause"], [](const Node& node) { return node.is("GroupingSet"); }) &&
         !has_in_outputs(select, [](const Node& node) { return node.is("WindowDef"); });
}

// Whether it could be an aggregate, a window function, or one that gives no row for some values.
bool may_change_row_count(const Node& node) {
  return node.kind().ends_with("Agg") ||
         (node.is("FuncCall") && !function_named(name_in(node["funcname"])).is(Function::scalar));
}

// Of a positive whole number, as a LIMIT or an OFFSET; else zero.
std::int64_t count_in(const Node& limit) {
  return limit.is("A_Const") ? std::max(limit["ival"]["ival"].number(), 0) : 0;
}

}  // namespace

bool gives_a_row_for_each_row(const Node& select) {
  return !select["larg"] && !select["groupClause"] && !select["havingClause"] && !select["distinctClause"] &&
         !has_in_outputs(select, may_change_row_count);
}

std::vector<const Source*> sources_in(const Query& query) {
  std::vector<const Source*> sources;
  for (const FromItem* item : query.from) item->for_each([&](const FromItem& each) { sources.push_back(each.source); });
  std::erase(sources, nullptr);
  return sources;
}

Pushdown::Pushdown(const Original& original)
    : original_(original), resolution_(original.resolution), comparisons_(original) {
  for_each_node(*original.statement.select, [&](const Node& node) {
    if (base::is_any_of(node["subLinkType"].text(), {"EXISTS_SUBLINK", "ANY_SUBLINK"})) {
      joinable_subqueries_.insert(&node["subselect"]);
    }
  });
  for (const auto& [mention, cte] : original.statement.cte_of) ++mentions_of_cte_[cte];
  // USING gives its column a type that suits both sides, and may take the value from either.
  std::vector<std::pair<const Column*, const Column*>> merged;
  for (const Query& query : resolution_.queries()) {
    for (const FromItem* item : query.from)
      item->for_each([&](const FromItem& each) { base::append(merged, each.merged); });
  }
  for (const auto& [left, right] : merged) {
    const bool are_alike = left->facts != nullptr && right->facts != nullptr &&
                           left->facts->type->base_name == right->facts->type->base_name &&
                           are_of_one_type(*left->facts, *right->facts);
    if (!are_alike) merged_with_another_type_.insert({left, right});
  }
  for (const Query& query : resolution_.queries()) survey(query);
  for (const Query& query : resolution_.queries()) add_order(query);
}

const Restriction& Pushdown::on(const Source& source) const {
  static const Restriction none;
  const auto found = restrictions_.find(&source);
  return found == restrictions_.end() ? none : found->second;
}

// Neither whether a rule fails nor how a tie is broken may depend on a hidden row's values. Ids tell little.
bool Pushdown::can_be_compared_inside(const Column* column) const {
  if (column == nullptr || !column->facts->storage.is_stored || !column->facts->readable) return false;
  const View& view = *column->source->view;
  const Protection& protection = original_.database.protections.at(&view);
  return !(protection.can_fail_on_hidden_row || protection.hidden_row_can_break_a_tie) || is_id(view, *column->facts);
}

// A qualified name means one side's own column, unless it is the name of a join.
const Column* Pushdown::column_meant_by(const Node& reference) const {
  const Column* column = resolution_.column_of(reference);
  const Node& fields = reference["fields"];
  const bool is_its_own = column != nullptr && fields.size() > 1 && resolution_.owner_of(reference) == column->source;
  return is_its_own || !merged_with_another_type_.contains(column) ? column : nullptr;
}

const Column* Pushdown::pushed_to(const Column* column) const {
  if (column == nullptr || column->facts != nullptr) return column;
  const Source& source = *column->source;
  const auto cte = original_.statement.cte_of.find(source.node);
  const bool is_shared = cte != original_.statement.cte_of.end() && mentions_of_cte_.at(cte->second) > 1;
  return source.query == nullptr || is_shared ? nullptr : pushed_to_output(*source.query, column->position);
}

const Column* Pushdown::pushed_to_output(const Query& query, std::size_t position) const {
  original_.deadline.check();
  if (position >= query.outputs.size() || !lets_conditions_in(query)) return nullptr;
  const Output& output = query.outputs[position];
  const Column* column = output.expression != nullptr ? column_meant_by(*output.expression) : output.column;
  if (column == nullptr || (output.expression == nullptr && merged_with_another_type_.contains(column))) return nullptr;
  return base::contains(sources_in(query), column->source) ? pushed_to(column) : nullptr;
}

void Pushdown::survey(const Query& query) {
  Targets targets;
  for (const FromItem* item : query.from) targets.merge(survey(*item, query));
  for (const Node* condition : conjuncts((*query.node)["whereClause"])) offer(*condition, targets, query);
}

// A join's own condition never restricts the side that the join preserves.
Pushdown::Targets Pushdown::survey(const FromItem& item, const Query& query) {
  if (item.source != nullptr) return {{item.source, true}};
  Targets left = survey(*item.left, query);
  Targets right = survey(*item.right, query);
  const bool preserves_left = item.is_optional(*item.right);
  const bool preserves_right = item.is_optional(*item.left);
  Targets targets = preserves_left ? Targets() : left;
  if (!preserves_right) targets.insert(right.begin(), right.end());
  for (const Node* condition : conjuncts((*item.join)["quals"])) offer(*condition, targets, query);
  for (const auto& [from_left, from_right] : item.merged) {
    if (merged_with_another_type_.contains(from_left) && item.left->source == nullptr) continue;
    if (merged_with_another_type_.contains(from_right) && item.right->source == nullptr) continue;
    if (targets.contains(from_left->source)) add_match(pushed_to(from_left), pushed_to(from_right));
    if (targets.contains(from_right->source)) add_match(pushed_to(from_right), pushed_to(from_left));
  }
  for (auto& [source, has_all_its_rows] : left) has_all_its_rows &= !preserves_right;
  for (auto& [source, has_all_its_rows] : right) has_all_its_rows &= !preserves_left;
  left.merge(right);
  return left;
}

void Pushdown::offer(const Node& condition, const Targets& targets, const Query& query) {
  if (condition.is("SubLink")) return offer_subquery(condition, targets);
  if (const auto pair = comparisons_.read_pair(condition)) {
    offer_pair(*pair->first, *pair->second, targets, query);
    offer_pair(*pair->second, *pair->first, targets, query);
  } else {
    offer_comparisons(condition, targets);
  }
}

bool Pushdown::read_comparisons(const Node& condition, std::vector<Comparison>& found) const {
  if (base::is_any_of(condition["boolop"].text(), {"AND_EXPR", "OR_EXPR"})) {
    return std::ranges::all_of(condition["args"], [&](const Node& part) { return read_comparisons(part, found); });
  }
  std::optional<Comparison> comparison = comparisons_.read(condition);
  if (comparison) found.push_back(std::move(*comparison));
  return comparison && found.back().form != Comparison::Form::like;
}

// One that fails for a row of NULLs can be applied first even below an outer join: the rows that this join then adds
// are removed by the condition, which also stays where it was.
void Pushdown::offer_comparisons(const Node& condition, const Targets& targets) {
  std::vector<Comparison> found;
  if (!read_comparisons(condition, found)) return;
  const Column* first = pushed_to(*found.front().column);
  bool is_redundant = true;
  for (const Comparison& comparison : found) {
    const Column* column = pushed_to(*comparison.column);
    if (!can_be_compared_inside(column) || column->source != first->source) return;
    const auto target = targets.find(column_meant_by(*comparison.column)->source);
    if (target == targets.end() || !comparisons_.suits(comparison, *column->facts)) return;
    const bool sees_its_own_rows = target->second && target->first == column->source;
    if (!sees_its_own_rows && !comparison.rejects_null()) return;
    is_redundant &= sees_its_own_rows && comparison.is_exact;
  }
  restrictions_[first->source].conditions.push_back({&condition, is_redundant});
}

void Pushdown::offer_pair(const Node& own, const Node& other, const Targets& targets, const Query& query) {
  const Column* here = column_meant_by(own);
  const Column* there = column_meant_by(other);
  if (here == nullptr || there == nullptr || !targets.contains(here->source)) return;
  // A lookup would keep PostgreSQL from turning EXISTS or IN into a join.
  const bool can_look_up = !base::contains(sources_in(query), there->source) && here->facts != nullptr &&
                           !joinable_subqueries_.contains(query.node);
  if (!can_look_up) return add_match(pushed_to(here), pushed_to(there));
  const Column* origin = pushed_to(there);
  if (can_be_compared_inside(here) && here->facts->storage.is_in_index && !widest_type_of(*here->facts).empty() &&
      origin != nullptr && are_of_one_type(*here->facts, *origin->facts)) {
    restrictions_[here->source].lookups.push_back({here, &other});
  }
}

void Pushdown::offer_subquery(const Node& link, const Targets& targets) {
  const Query& inner = resolution_.query_of(link["subselect"]);
  const auto match = [&](const Node& outer, const Column* other) {
    const Column* own = column_meant_by(outer);
    if (own != nullptr && targets.contains(own->source)) add_match(pushed_to(own), other);
  };
  const std::string_view type = link["subLinkType"].text();
  if (type == "ANY_SUBLINK" && !link["operName"] && link["testexpr"].is("ColumnRef")) {
    match(link["testexpr"], pushed_to_output(inner, 0));
    add_match(pushed_to_output(inner, 0), pushed_to(link["testexpr"]));
  } else if (type == "EXISTS_SUBLINK" && gives_a_row_for_each_row(*inner.node)) {
    const auto inner_column = [&](const Node& reference) {
      const Column* column = column_meant_by(reference);
      return column != nullptr && base::contains(sources_in(inner), column->source) ? pushed_to(column) : nullptr;
    };
    for (const Node* condition : conjuncts((*inner.node)["whereClause"])) {
      if (const auto pair = comparisons_.read_pair(*condition)) {
        match(*pair->first, inner_column(*pair->second));
        match(*pair->second, inner_column(*pair->first));
      }
    }
  }
}

void Pushdown::add_match(const Column* own, const Column* other) {
  const bool has_own_equality = std::ranges::count(original_.catalog.allow.operators, "=", &Name::name) > 0;
  if (can_be_compared_inside(own) && can_be_compared_inside(other) && own->source != other->source &&
      are_of_one_type(*own->facts, *other->facts) && !has_own_equality) {
    restrictions_[own->source].matches.push_back({own, other});
  }
}

// ORDER BY with a LIMIT, or min or max, on one view to whose barrier all conditions have gone.
void Pushdown::add_order(const Query& query) {
  const Node& select = *query.node;
  if (query.from.size() != 1 || query.from[0]->source == nullptr || query.from[0]->source->view == nullptr) return;
  const Source& source = *query.from[0]->source;
  Restriction& restriction = restrictions_[&source];
  const auto applied = std::ranges::count(restriction.conditions, true, &Restriction::Condition::is_redundant_outside);
  if (static_cast<std::size_t>(applied) + restriction.lookups.size() != conjuncts(select["whereClause"]).size()) return;

  std::vector<Restriction::SortKey> order;
  std::int64_t rows = 1;
  const Node& call = select["targetList"].at(0)["val"];
  const bool is_max = name_in(call["funcname"]).may_mean({"pg_catalog", "max"});
  if (is_max || name_in(call["funcname"]).may_mean({"pg_catalog", "min"})) {
    if (select["targetList"].size() > 1 || select["groupClause"] || select["havingClause"] || select["sortClause"] ||
        call["over"] || call["agg_filter"] || call["agg_order"]) {
      return;
    }
    order.push_back({resolution_.column_of(call["args"].at(0)), is_max ? " DESC" : ""});
    restriction.skips_nulls = true;
  } else {
    rows = count_in(select["limitCount"]) + count_in(select["limitOffset"]);
    const bool has_plain_limit = count_in(select["limitCount"]) > 0 &&
                                 select["limitOption"].text() == "LIMIT_OPTION_COUNT" &&
                                 (!select["limitOffset"] || count_in(select["limitOffset"]) > 0);
    if (!has_plain_limit || !gives_a_row_for_each_row(select)) return;
    for (const Node& item : select["sortClause"]) {
      if (item["useOp"]) return;
      const Output* output = resolution_.output_of(item["node"]);
      const Node& value = output != nullptr && output->expression != nullptr ? *output->expression : item["node"];
      const std::string_view nulls = item["sortby_nulls"].text();
      order.push_back({output != nullptr && output->column != nullptr ? output->column : resolution_.column_of(value),
                       std::string(item["sortby_dir"].text() == "SORTBY_DESC" ? " DESC" : "") +
                           (nulls == "SORTBY_NULLS_FIRST"  ? " NULLS FIRST"
                            : nulls == "SORTBY_NULLS_LAST" ? " NULLS LAST"
                                                           : "")});
    }
  }
  const auto is_its_own = [&](const Restriction::SortKey& key) {
    return key.column != nullptr && key.column->source == &source && can_be_compared_inside(key.column) &&
           are_of_one_type(*key.column->facts, *key.column->facts);
  };
  if (order.empty() || !std::ranges::all_of(order, is_its_own) || !order[0].column->facts->storage.is_in_index) return;
  restriction.order = std::move(order);
  restriction.first_rows = rows;
}

}  // namespace policy
