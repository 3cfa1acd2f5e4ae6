#include "policy/rewrite/mentions.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/parse/expressions.h"
#include "policy/rewrite/governed.h"
#include "policy/rewrite/rules.h"

namespace policy {
namespace {

bool is_governed(const Source& source) { return source.view != nullptr && source.view->has_rules(); }

bool goes_by_its_name(const Source& source) { return source.view != nullptr && !(*source.node)["alias"]; }

}  // namespace

std::string spelling_of(const Node& reference) {
  std::vector<std::string> parts;
  for (const Node& field : reference["fields"]) parts.push_back(quote_identifier(field.string()));
  return base::join(parts, ".");
}

Mentions::Mentions(const Original& original, Edits& edits)
    : original_(original), edits_(edits), fences_(original), harmless_(original), wanted_(original) {
  for_each_node(*original.statement.select, [&](const Node& node) {
    if (node.is("RangeTableSample")) samples_[&node["relation"]] = &node;
    if (const Source* owner = original.resolution.governed_owner_of(node)) references_.emplace_back(&node, owner);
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
      if (is_governed(*source)) {
        replace(*source);
      } else if (source->view != nullptr && !(*source->node)["schemaname"]) {
        // Rules may name another relation of this name.
        edits_.insert_before(edits_.token_at(*source->node),
                             SplicedSql().add(' ' + quote_identifier(source->view->id.schema) + '.', *source->node));
      }
    }
  }
  for (const auto& [reference, owner] : references_) requalify(*reference, *owner);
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
  const SplicedSql rows = definition(source);
  sql.add(" (", node).add(fences_.is_around(source) ? fenced(source, rows) : rows).add(") ", node);
  if (!node["alias"]) sql.add(alias_of(source) + ' ', node);
  edits_.replace(first, after, std::move(sql));

  if (const auto sample = samples_.find(&node); sample != samples_.end()) {
    const std::size_t method = edits_.token_at(*sample->second);
    after = edits_.after_parentheses(edits_.after_name(method, (*sample->second)["method"].size()));
    if ((*sample->second)["repeatable"]) after = edits_.after_parentheses(after + 1);
    edits_.replace(method - 1, after, SplicedSql().add(" ", node));
  }
}

SplicedSql Mentions::definition(const Source& source) const {
  const View& view = *source.view;
  const bool is_only = view.sql.empty() && !(*source.node)["inh"];
  const Governed& governed = *original_.database.views.at(&view)->governed;
  std::vector<std::string> targets;
  for (const Column* column : wanted_.of(source)) targets.push_back(governed.targets.at(column->position));
  SplicedSql sql;
  sql.add_rules(fmt::format("SELECT {} FROM {}{}", base::join(targets), is_only ? "ONLY " : "", rows_of(view)));
  if (const auto sample = samples_.find(source.node); sample != samples_.end()) {
    if (original_.database.views.at(&view)->is_plain_view) {
      original_.refuse(*source.node, "TABLESAMPLE works only on a table.", "Use WHERE random() < 0.01, or LIMIT.");
    }
    write_sample(*sample->second, sql);
  }
  if (!view.where.empty()) sql.add_rules(" WHERE " + enclosed(view.where));
  return sql;
}

void Mentions::write_sample(const Node& sample, SplicedSql& sql) const {
  const auto write_argument = [&](const std::string& lead, const Node& argument) {
    if (sample["args"].size() != 1 || !harmless_.is_constant(argument)) {
      original_.refuse(sample, "For this view, TABLESAMPLE takes one plain number.", "Write it as in SYSTEM (1).");
    }
    sql.add(lead + " (", sample);
    harmless_.write(argument, {}, sql);
    sql.add(")", sample);
  };
  write_argument(" TABLESAMPLE " + quote_name(name_in(sample["method"])), sample["args"].at(0));
  if (sample["repeatable"]) write_argument(" REPEATABLE", sample["repeatable"]);
}

SplicedSql Mentions::fenced(const Source& source, const SplicedSql& rows) const {
  const Node& node = *source.node;
  const std::vector<const Node*> conditions = fences_.conditions_on(source);
  const Harmless::Spell spell = [&](const Node& reference) {
    const Column& column = *original_.resolution.column_of(reference);
    if (column.source == &source) return quote_identifier(column.facts->name);
    const Source* owner = original_.resolution.governed_owner_of(reference);
    return owner == nullptr ? spelling_of(reference) : alias_of(*owner) + '.' + quote_identifier(column.name);
  };
  std::vector<std::string> targets;
  for (const Column* column : wanted_.of(source)) targets.push_back(without_statistics(*column));
  SplicedSql sql;
  sql.add(fmt::format("SELECT {} FROM (", base::join(targets)), node).add(rows).add(") " + alias_of(source), node);
  for (const Node* condition : conditions) {
    sql.add(condition == conditions.front() ? " WHERE " : " AND ", node);
    harmless_.write(*condition, spell, sql);
  }
  return sql.add(" OFFSET 0", node);
}

}  // namespace policy
