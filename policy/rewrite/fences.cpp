#include "policy/rewrite/fences.h"

#include "base/text.h"
#include "policy/parse/expressions.h"
#include "policy/rewrite/rules.h"
#include "policy/validate/builtins.h"

namespace policy {
namespace {

bool has_subquery(const Node& node) { return node.is("SubLink") || std::ranges::any_of(node, has_subquery); }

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

void add_sources(const FromItem& item, std::vector<const Source*>& sources) {
  if (item.source != nullptr) return sources.push_back(item.source);
  add_sources(*item.left, sources);
  add_sources(*item.right, sources);
}

}  // namespace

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
}

bool Fences::is_around(const Source& source) const {
  const View& view = *source.view;
  if (!view.filters_rows()) return false;
  return exposes_all_ || exposed_.contains(&source) || original_.database.views.at(&view)->is_plain_view ||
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
  if (join["alias"]) return {};
  left.merge(right);
  return left;
}

// A condition on one source stays at that source, and EXISTS at those outside it that it names. Of any other, the
// planner may carry a part to a third, as a = f(b) AND a = c gives c = f(b).
void Fences::judge(const Node& condition) {
  if (exposes_all_ || harmless_.is_condition(condition)) return;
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
    }
  });
  if (!is_exists(condition) && (named.size() > 1 || has_subquery(condition))) exposes_all_ = true;
  for (const Source* source : named) {
    if (!within.contains(source->node)) exposed_.insert(source);
  }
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
  const Column* own = original_.resolution.column_of(condition["lexpr"]);
  const Column* other = original_.resolution.column_of(condition["rexpr"]);
  if (own == nullptr || other == nullptr || condition["name"].last_name() != "=") return false;
  if (own->source != &target) std::swap(own, other);
  return own->facts != nullptr && own->facts->is_indexed && !base::contains(sources_in(query), other->source);
}

}  // namespace policy
