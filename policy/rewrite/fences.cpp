#include "policy/rewrite/fences.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/parse/expressions.h"
#include "policy/rewrite/governed.h"
#include "policy/rewrite/rules.h"
#include "policy/validate/builtins.h"

namespace policy {
namespace {

bool has_subquery(const Node& node) { return node.is("SelectStmt") || std::ranges::any_of(node, has_subquery); }

bool is_exists(const Node& condition) {
  if (condition["boolop"].text() == "NOT_EXPR") return is_exists(condition["args"].at(0));
  return condition["subLinkType"].text() == "EXISTS_SUBLINK";
}

// A volatile call is evaluated for each row that a scan meets, whichever columns it names. An index can evaluate an
// ordering operator on any of its entries: <->, or an extension's.
bool has_unruly_call(const Statement& statement) {
  static const base::WordList volatile_functions(
      "array_sample array_shuffle clock_timestamp gen_random_uuid random random_normal timeofday uuidv4 uuidv7");
  const auto may_be_volatile = [](const Use& call) {
    return !is_builtin(call.name, builtin_functions()) || volatile_functions.contains(call.name.name);
  };
  const auto may_order = [](const Use& op) {
    return !is_builtin(op.name, builtin_operators()) || op.name.name == "<->";
  };
  return std::ranges::any_of(statement.functions, may_be_volatile) ||
         std::ranges::any_of(statement.operators, may_order);
}

// Only such a table gains by having no fence. A foreign table is not one, and might sort its rows before the `where`.
bool is_indexed_table(const View& view, const ViewFacts& facts) {
  if (!view.sql.empty()) return false;
  return std::ranges::any_of(facts.governed->relations.at(view.rules->relation)->columns, &ColumnFacts::is_indexed);
}

void add_sources(const FromItem& item, std::vector<const Source*>& sources) {
  if (item.source != nullptr) return sources.push_back(item.source);
  add_sources(*item.left, sources);
  add_sources(*item.right, sources);
}

}  // namespace

std::string without_statistics(const Column& column) {
  const Mask* mask = column.source->view->mask_on(column.facts->name);
  std::string name = quote_identifier(column.facts->name);
  if (has_only_comparisons(*column.facts) || (mask != nullptr && mask->expression.empty())) return name;
  // Both keep the type, its length and its collation. CASE is the quicker, but the resolver loses a row's fields there.
  if (!column.shape.is_plain()) return fmt::format("(SELECT {0}) AS {0}", name);
  return fmt::format("CASE WHEN pg_catalog.now() IS NULL THEN {0} ELSE {0} END AS {0}", name);
}

std::vector<const Source*> sources_in(const Query& query) {
  std::vector<const Source*> sources;
  for (const FromItem* item : query.from) add_sources(*item, sources);
  return sources;
}

Fences::Fences(const Original& original) : original_(original), harmless_(original) {
  const Statement& statement = original.statement;
  if (std::ranges::none_of(statement.relations, &View::filters_rows, &RelationUse::view)) return;
  exposes_all_ = has_unruly_call(statement);
  for_each_node(*statement.select, [&](const Node& node) {
    if (base::is_any_of(node["subLinkType"].text(), {"EXISTS_SUBLINK", "ANY_SUBLINK"})) {
      joinable_subqueries_.insert(&node["subselect"]);
    }
  });
  for (const Query& query : original.resolution.queries()) survey(query);
  // From a = b and a = f(), the planner derives b = f().
  exposes_all_ |= std::ranges::any_of(paired_, [&](const Column* column) { return computed_on_.contains(column); });
}

bool Fences::is_around(const Source& source) const {
  const View& view = *source.view;
  if (!view.filters_rows()) return false;
  return exposes_all_ || exposed_.contains(&source) || !is_indexed_table(view, *original_.database.views.at(&view)) ||
         has_subquery((*view.rules->statement.select)["whereClause"]);
}

std::vector<const Node*> Fences::conditions_on(const Source& source) const {
  const auto found = conditions_.find(&source);
  return found == conditions_.end() ? std::vector<const Node*>() : found->second;
}

void Fences::survey(const Query& query) {
  Sources sources;
  for (const FromItem* item : query.from) sources.merge(survey(*item, query));
  for (const Node* condition : conjuncts((*query.node)["whereClause"])) {
    judge(*condition);
    offer(*condition, sources, query);
  }
  // PostgreSQL moves to WHERE what it can.
  for (const Node* condition : conjuncts((*query.node)["havingClause"])) judge(*condition);
}

// Returns the sources whose names can be seen above the item.
Fences::Sources Fences::survey(const FromItem& item, const Query& query) {
  if (item.source != nullptr) return {item.source};
  const Node& join = *item.join;
  Sources left = survey(*item.left, query);
  Sources right = survey(*item.right, query);
  const std::string_view type = join["jointype"].text();
  for (const Node* condition : conjuncts(join["quals"])) {
    judge(*condition);
    if (base::is_any_of(type, {"JOIN_INNER", "JOIN_RIGHT"})) offer(*condition, left, query);
    if (base::is_any_of(type, {"JOIN_INNER", "JOIN_LEFT"})) offer(*condition, right, query);
  }
  const auto is_harmless = [&](const auto& pair) { return harmless_.is_pair(pair.first, pair.second); };
  const bool has_own_equality = std::ranges::count(original_.catalog.allow.operators, "=", &Name::name) > 0;
  if (join["isNatural"] || join["usingClause"].size() != item.merged.size() ||
      (join["usingClause"] && (has_own_equality || !std::ranges::all_of(item.merged, is_harmless)))) {
    exposes_all_ = true;
  }
  for (const auto& [from_left, from_right] : item.merged) {
    for (const Column* key : {from_left, from_right}) paired_.insert(view_column_behind(key, original_.resolution));
  }
  if (join["alias"]) return {};
  left.merge(right);
  return left;
}

// A condition on one source stays at that source, and EXISTS at those outside it that it names. Any other could be
// evaluated at any scan.
void Fences::judge(const Node& condition) {
  if (exposes_all_) return;
  if (harmless_.is_condition(condition)) return note_pairing(condition);
  Sources named;
  std::unordered_set<const Node*> within;
  for_each_node(condition, [&](const Node& node) {
    original_.deadline.check();
    if (node.is("RangeVar")) within.insert(&node);
    if (!node.is("ColumnRef") || (node["fields"].size() == 1 && ends_in_star(node))) return;
    const Column* column = view_column_behind(original_.resolution.column_of(node), original_.resolution);
    if (column == nullptr) {
      exposes_all_ = true;
    } else {
      named.insert(column->source);
      // The conditions within EXISTS are judged by themselves.
      if (!is_exists(condition)) computed_on_.insert(column);
    }
  });
  if (!is_exists(condition) && (named.size() > 1 || has_subquery(condition))) exposes_all_ = true;
  for (const Source* source : named) {
    if (!within.contains(source->node)) exposed_.insert(source);
  }
}

void Fences::note_pairing(const Node& condition) {
  std::unordered_set<const Column*> named;
  for_each_node(condition, [&](const Node& node) {
    if (const Column* column = original_.resolution.column_of(node)) named.insert(column);
  });
  if (named.size() < 2) return;
  for (const Column* column : named) paired_.insert(view_column_behind(column, original_.resolution));
}

// One that fails for a row of NULLs can be applied first even below an outer join: the rows that this join then adds
// are removed by the condition, which also stays where it was.
void Fences::offer(const Node& condition, const Sources& targets, const Query& query) {
  if (!harmless_.is_condition(condition)) return;
  Sources named;
  bool has_call = false;
  for_each_node(condition, [&](const Node& node) {
    has_call |= is_aggregate_call(node);
    if (const Column* column = original_.resolution.column_of(node)) named.insert(column->source);
  });
  for (const Source* source : named) {
    if (has_call || !targets.contains(source) || !harmless_.needs_row_of(condition, *source)) continue;
    if (named.size() == 1 || can_look_up(condition, *source, query)) conditions_[source].push_back(&condition);
  }
}

// As in (SELECT name FROM users WHERE id = o.user_id), which runs once for each outer row in any case.
bool Fences::can_look_up(const Node& condition, const Source& target, const Query& query) const {
  if (joinable_subqueries_.contains(query.node) || condition["kind"].text() != "AEXPR_OP") return false;
  // The fence has the view's own names, one of which could be that of the outer column.
  if ((*target.node)["alias"]["colnames"]) return false;
  const Column* own = original_.resolution.column_of(condition["lexpr"]);
  const Column* other = original_.resolution.column_of(condition["rexpr"]);
  if (own == nullptr || other == nullptr || condition["name"].last_name() != "=") return false;
  if (own->source != &target) std::swap(own, other);
  if (own->facts == nullptr || base::contains(sources_in(query), other->source)) return false;
  return own->facts->is_indexed || base::contains(target.view->key, own->facts->name);
}

}  // namespace policy
