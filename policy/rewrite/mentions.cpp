#include "policy/rewrite/mentions.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/parse/expressions.h"

namespace policy {
namespace {

bool goes_by_its_name(const Source& source) { return source.view != nullptr && !(*source.node)["alias"]; }

}  // namespace

Mentions::Mentions(const Original& original, const RewritePlan& plan, Edits& edits)
    : original_(original),
      plan_(plan),
      edits_(edits),
      wanted_(original, plan.breaks_ties()),
      barriers_(original, wanted_, [this](const Node& reference) { return spell(reference); }) {
  for_each_node(*original.statement.select, [&](const Node& node) {
    const Source* owner = original.resolution.owner_of(node);
    if (owner != nullptr && is_replaced(*owner)) references_.emplace_back(&node, owner);
  });
  rename_contested();
}

// A subquery has no schema. So it needs another name where only the schema tells the view from another item: beside
// a view of that name, or where schema.view.column might look past an inner item.
void Mentions::rename_contested() {
  std::unordered_map<std::string_view, std::unordered_set<const View*>> bearers;  // Null for any other item.
  for (const Query& query : original_.resolution.queries()) {
    std::unordered_map<std::string_view, const Source*> beside;
    for (const Source* source : sources_in(query)) {
      bearers[source->alias].insert(goes_by_its_name(*source) ? source->view : nullptr);
      if (!goes_by_its_name(*source)) continue;
      const Source* first = beside.try_emplace(source->alias, source).first->second;
      if (first->view != source->view) renamed_.insert({first, source});
    }
  }
  for_each_node(*original_.statement.select, [&](const Node& node) {
    if (!node.is("JoinExpr")) return;
    for (const char* key : {"alias", "join_using_alias"}) bearers[node[key]["aliasname"].text()].insert(nullptr);
  });
  for (const auto& [reference, owner] : references_) {
    if ((*reference)["fields"].size() == 3 && bearers[owner->alias].size() > 1) renamed_.insert(owner);
  }
}

std::string Mentions::alias_of(const Source& source) const {
  if (!renamed_.contains(&source)) return quote_identifier(source.alias);
  return quote_identifier(fmt::format("{} {}", source.node->location(), source.alias));
}

void Mentions::replace_all() {
  for (const Query& query : original_.resolution.queries()) {
    for (const Source* source : sources_in(query)) {
      if (is_replaced(*source)) {
        replace(*source);
      } else if (source->view != nullptr && !(*source->node)["schemaname"]) {
        // Rules may name another relation of this name.
        edits_.insert_before(edits_.token_at(*source->node),
                             SplicedSql().add(' ' + quote_identifier(source->view->id.schema) + '.', *source->node));
      }
    }
  }
  for (const auto& [reference, owner] : references_) requalify(*reference, *owner);
  replace_conditions();
  if (plan_.breaks_ties()) break_ties();
}

// The statement is flat, so it has one query, and only views in its FROM.
void Mentions::break_ties() {
  std::vector<std::string> keys;
  for (const Source* source : sources_in(original_.resolution.queries().front())) {
    const bool has_schema = goes_by_its_name(*source) && !is_replaced(*source);
    std::vector<const Column*> columns = wanted_.of(*source);
    base::append(keys, tie_breaks_for(*source, has_schema ? quote_name(source->view->id) : alias_of(*source), columns));
  }
  compute_outputs_after_sort(original_, edits_);
  if (keys.empty()) return;
  const Node& last = (*original_.statement.select)["sortClause"].back()["node"];
  edits_.insert_before(edits_.after_order_by(), SplicedSql().add("\n, " + base::join(keys) + ' ', last));
}

std::string Mentions::spell(const Node& reference) const {
  const Source* owner = original_.resolution.owner_of(reference);
  if (owner == nullptr || !is_replaced(*owner)) return spelling_of(reference);
  return alias_of(*owner) + '.' + quote_identifier(reference["fields"].last_name());
}

// The caller's own text stays, so that PostgreSQL finds its mistakes where they are, but the planner drops it. Left in
// force beside its copy in a barrier, it would be counted twice in each estimate.
void Mentions::replace_conditions() {
  const auto switch_off = [&](const Node& condition, const SplicedSql& instead) {
    const auto [first, after] = edits_.tokens_of_condition(condition);
    edits_.insert_before(first, SplicedSql().add(" ((true OR ", condition));
    edits_.insert_before(after, SplicedSql().add("\n)", condition).add(instead).add(") ", condition));
  };
  std::unordered_set<const Node*> switched_off;
  for (const Node* condition : barriers_.applied_conditions()) {
    switch_off(*condition, {});
    for_each_node(*condition, [&](const Node& node) { switched_off.insert(&node); });
  }
  for (const auto& [comparison, column, constants] : plan_.replacements()) {
    if (switched_off.contains(comparison.node)) continue;
    SplicedSql instead;
    instead.add(" AND ", *comparison.node);
    Comparisons(original_).write(comparison, *column, spell(*comparison.column), constants, instead);
    switch_off(*comparison.node, instead);
  }
}

void Mentions::requalify(const Node& reference, const Source& owner) {
  const std::size_t parts = reference["fields"].size();
  if (parts < 3 && !renamed_.contains(&owner)) return;
  if (parts == 1) {
    original_.refuse(reference, fmt::format("Several items in FROM are named {}.", quote_identifier(owner.alias)),
                     "Give each an alias of its own.");
  }
  const std::size_t first = edits_.token_at(reference);
  edits_.replace(first, edits_.after_name(first, parts - 1), SplicedSql().add(' ' + alias_of(owner), reference));
}

// [TABLE] [ONLY] [(] name [)] [*] [alias] [TABLESAMPLE method (…) [REPEATABLE (…)]]
void Mentions::replace(const Source& source) {
  original_.deadline.check();
  const Node& node = *source.node;
  std::size_t first = edits_.token_at(node);
  std::size_t after = edits_.after_name(first, node["schemaname"] ? 2 : 1);
  if (node["inh"]) {
    if (edits_.is(after, "*")) ++after;
  } else if (edits_.is(first - 1, "(")) {
    first -= 2;
    ++after;
  } else {
    --first;
  }

  SplicedSql sql;
  if (edits_.is(first - 1, "table")) {
    --first;
    sql.add(" SELECT * FROM", node);
  }
  const bool has_barrier = plan_.has_barrier_around(*source.view);
  sql.add(" (", node).add(has_barrier ? barriers_.rows_behind_barrier(source) : barriers_.rows(source)).add(") ", node);
  if (!node["alias"]) sql.add(alias_of(source) + ' ', node);
  edits_.replace(first, after, std::move(sql));

  if (const Node* sample = barriers_.sample_of(node)) {
    const std::size_t method = edits_.token_at(*sample);
    after = edits_.after_parentheses(edits_.after_name(method, (*sample)["method"].size()));
    if ((*sample)["repeatable"]) after = edits_.after_parentheses(after + 1);
    edits_.replace(method - 1, after, SplicedSql().add(" ", node));
  }
}

}  // namespace policy
