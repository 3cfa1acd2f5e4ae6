#include "server/admin/relations/rule_needs.h"

#include "base/text.h"
#include "policy/resolve/resolution.h"
#include "policy/rewrite/governed.h"
#include "policy/rewrite/rules.h"
#include "server/admin/relations/connection.h"
#include "server/database/inspect/schema_cache.h"

namespace admin {
namespace {

// The facts of the relations that rules' SQL names, as if all had been granted.
policy::DatabaseFacts facts_behind(database::Connection& connection, const std::vector<const policy::View*>& views) {
  database::Transaction transaction(connection, patient);
  policy::DatabaseFacts known =
      database::SchemaCache(*views.front()->rules->ungoverned).facts_for(transaction, policy::relations_behind(views));
  for (auto& [relation, facts] : known.views) {
    policy::ViewFacts granted = *facts;
    for (policy::ColumnFacts& column : granted.columns) column.readable = true;
    facts = std::make_shared<const policy::ViewFacts>(std::move(granted));
  }
  return known;
}

void add_reads_of_rules(database::Connection& connection, const policy::Catalog& catalog, const Relations& relations,
                        Reads& reads) {
  std::vector<const policy::View*> views;
  for (const policy::View& view : catalog.views) {
    if (view.filters_rows() || !view.masks.empty()) views.push_back(&view);
  }
  if (views.empty()) return;
  const policy::DatabaseFacts known = facts_behind(connection, views);
  for (const policy::View* view : views) {
    for (const Relation* relation : named_by_rules(*view, relations)) reads.try_emplace(relation->id);
    try {
      const policy::Resolution resolution(view->rules->statement, *view->rules->ungoverned, known);
      for (const policy::Column* column : resolution.used_columns()) {
        if (const Relation* relation = relations.find(*column->source->view))
          reads[relation->id].insert(column->facts->name);
      }
    } catch (const base::Error&) {
      continue;  // The view is not served, and `check` says why.
    }
  }
}

// But for the view's own place in FROM.
std::vector<const Relation*> relations_in(const std::vector<policy::RelationUse>& uses, const policy::Rules& rules,
                                          const Relations& relations) {
  std::vector<const Relation*> found;
  for (const auto& [named, node] : uses) {
    const Relation* relation = relations.find(*named);
    if (relation != nullptr && node != &(*rules.statement.select)["fromClause"].at(0)) base::add_once(found, relation);
  }
  return found;
}

}  // namespace

std::vector<const Relation*> named_by_rules(const policy::View& view, const Relations& relations) {
  if (!view.rules) return {};
  return relations_in(view.rules->statement.relations, *view.rules, relations);
}

std::vector<const Relation*> bound_behind_rules(const policy::View& view, const Relations& relations) {
  if (!view.rules) return {};
  std::vector<policy::RelationUse> uses = policy::not_vouched_for_by(view);
  std::erase_if(uses, [](const policy::RelationUse& use) { return use.view->bypasses_rls; });
  return relations_in(uses, *view.rules, relations);
}

std::vector<const Relation*> read_by(const policy::Catalog& catalog, const Relations& relations) {
  std::vector<const Relation*> read = listed_in(catalog, relations);
  for (const policy::View& view : catalog.views) {
    for (const Relation* relation : named_by_rules(view, relations)) base::add_once(read, relation);
  }
  return read;
}

Needs needs_of_catalog(database::Connection& connection, const policy::Catalog& catalog, const Relations& relations) {
  Reads direct;
  add_reads_of_rules(connection, catalog, relations, direct);
  std::vector<const Relation*> whole;
  for (const policy::View& view : catalog.views) {
    const Relation* relation = relations.find(view);
    if (relation == nullptr) continue;
    if (is_needed_whole(view)) {
      whole.push_back(relation);
      continue;
    }
    std::set<std::string>& columns = direct[relation->id];
    for (const Column& column : relation->columns) {
      // What a mask's expression reads is there already.
      const policy::Mask* mask = view.mask_on(column.name);
      if (view.shows(column.name) && (mask == nullptr || mask->expression.empty())) columns.insert(column.name);
    }
  }
  return needs_of(relations, whole, nullptr, direct);
}

}  // namespace admin
