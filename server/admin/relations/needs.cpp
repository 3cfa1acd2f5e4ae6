#include "server/admin/relations/needs.h"

#include <fmt/core.h>

#include "base/text.h"

namespace admin {
namespace {

class Collector {
 public:
  Collector(const Relations& relations, const Relation* as_invoker) : relations_(relations), as_invoker_(as_invoker) {}

  void visit(const Relation& relation, bool as_role) {
    if (!seen_.emplace(relation.id, as_role).second) return;
    if (relation.kind == 'v') use(relation, relation.is_invoker || &relation == as_invoker_);
    for (const Policy& policy : relation.policies) {
      if (relation.has_row_security) use(policy, as_role);
    }
  }

  Needs needs;

 private:
  template <class ViewOrPolicy>
  void use(const ViewOrPolicy& user, bool as_role) {
    needs.functions.insert(user.functions.begin(), user.functions.end());
    for (const auto& [id, columns] : user.reads) {
      if (as_role) needs.columns[id].insert(columns.begin(), columns.end());
      visit(relations_.by_id.at(id), as_role);
    }
  }

  const Relations& relations_;
  const Relation* as_invoker_;
  std::set<std::pair<Id, bool>> seen_;
};

}  // namespace

Needs needs_of(const Relations& relations, const std::vector<const Relation*>& listed, const Relation* as_invoker,
               const Reads& in_part) {
  Collector collector(relations, as_invoker);
  collector.needs.columns = in_part;
  for (const auto& [id, columns] : in_part) collector.visit(relations.by_id.at(id), true);
  for (const Relation* relation : listed) collector.visit(*relation, true);
  // To count a relation's rows takes a grant on some column.
  for (auto& [id, columns] : collector.needs.columns) {
    const Relation& relation = relations.by_id.at(id);
    if (!columns.empty() || relation.columns.empty()) continue;
    columns.insert(relation.keys.empty() ? relation.columns[0].name : relation.keys[0][0]);
  }
  for (const Relation* relation : listed) collector.needs.columns.erase(relation->id);
  return std::move(collector.needs);
}

std::vector<const Relation*> listed_in(const policy::Catalog& catalog, const Relations& relations) {
  std::vector<const Relation*> listed;
  for (const policy::View& view : catalog.views) {
    if (const Relation* relation = relations.find(view)) listed.push_back(relation);
  }
  return listed;
}

void walk_behind(const Relations& relations, const Relation& root,
                 const std::function<bool(const Relation&, const Id&)>& visit) {
  std::set<std::pair<Id, Id>> seen;
  for (std::vector<std::pair<Id, Id>> pending{{root.id, relations.role}}; !pending.empty();) {
    const std::pair<Id, Id> next = std::move(pending.back());
    pending.pop_back();
    const Relation& relation = relations.by_id.at(next.first);
    if (!seen.insert(next).second || !visit(relation, next.second)) continue;
    for (const auto& [id, columns] : relation.reads)
      pending.emplace_back(id, relation.is_invoker ? relations.role : relation.owner);
  }
}

std::string grant_columns(const Relation& relation, const std::set<std::string>& columns, const std::string& role) {
  Names quoted;
  for (const Column& column : relation.columns) {
    if (columns.contains(column.name)) quoted.push_back(policy::quote_identifier(column.name));
  }
  return fmt::format("GRANT SELECT{} ON {} TO {};", quoted.empty() ? "" : " (" + base::join(quoted) + ')',
                     relation.sql_name(), role);
}

}  // namespace admin
