#include "policy/secrecy/tenancy.h"

#include "base/text.h"
#include "base/words.h"
#include "policy/lineage/telling_names.h"
#include "policy/parse/expressions.h"
#include "policy/rewrite/rules.h"

namespace policy {
namespace {

std::string own_name_of(const TenantSettings& tenant) {
  return tenant.json_key.empty() ? tenant.setting.substr(tenant.setting.rfind('.') + 1) : tenant.json_key;
}

// As `orgs` is by `FROM orgs WHERE id = <the tenant>`.
void add_lists_of_tenants(const Node& select, TenantFacts& facts) {
  for (const Node* part : conjuncts(select["whereClause"])) {
    if (facts.filter.column_equated_by(*part) != "id") continue;
    const NameParts id =
        parts_of(under_casts((*part)[facts.filter.names_tenant((*part)["lexpr"]) ? "rexpr" : "lexpr"]));
    for_each_own_node(select["fromClause"], [&](const Node& node) {
      const Node& alias = node["alias"] ? node["alias"]["aliasname"] : node["relname"];
      if (node.is("RangeVar") && (id.size() < 2 || id[id.size() - 2] == alias.text()))
        facts.tables.insert({std::string(node["schemaname"].text()), std::string(node["relname"].text())});
    });
  }
}

void add_what_rules_compare(const View& view, TenantFacts& facts) {
  if (!view.filters_rows()) return;
  const Node& select = *view.rules->statement.select;
  for (const char* clause : {"fromClause", "whereClause"})
    facts.columns.all.merge(facts.filter.columns_compared_by(select[clause]));
  for_each_filter_node(view, [&](const Node& node) {
    if (node.is("SelectStmt")) add_lists_of_tenants(node, facts);
    if (!node.is("A_Expr") || facts.filter.calls_a_lookup(node)) return;
    if (const std::optional<std::string> column = facts.filter.column_equated_by(node))
      facts.columns.direct.insert(*column);
  });
}

}  // namespace

bool TenantFacts::seems_a_tenants_column(const std::string& name) const {
  // A role may come first, as in from_tenant_id.
  const base::Words words(name);
  for (const std::string& known : columns.direct) {
    const base::Words wanted(known);
    if (words.joined() == wanted.joined()) return true;
    if (wanted.size() > 1 && words.size() > wanted.size() &&
        words.joined(words.size() - wanted.size()) == wanted.joined())
      return true;
  }
  return rank_as_owner(name).has_value();
}

bool TenantFacts::seems_to_point_at_tenants_rows(const std::string& column) const {
  return std::ranges::any_of(tables_named_by(column), [&](const auto& table) { return owned_tables.contains(table); });
}

std::set<std::string> tenant_columns_of(const Catalog& catalog) { return tenant_facts_of(catalog, {}).columns.all; }

TenantFacts tenant_facts_of(const Catalog& catalog, TenantReaders readers) {
  if (!catalog.tenant && !catalog.undecided_tenant) return {};
  TenantFacts facts{.columns = {.direct = {"tenant_id"}}, .tables = std::move(readers.tables)};
  auto& [all, direct, owners] = facts.columns;
  if (catalog.undecided_tenant) direct.insert(catalog.undecided_tenant->begin(), catalog.undecided_tenant->end());
  if (catalog.tenant) {
    direct.insert(own_name_of(*catalog.tenant));
    facts.filter = {catalog.tenant->setting, std::move(readers.functions), std::move(readers.lookups)};
    for (const View& view : catalog.views) add_what_rules_compare(view, facts);
  }
  for (const auto& [name, is_equal] : readers.columns) (is_equal ? direct : all).insert(name);
  base::insert_all(all, direct);
  for (const char* name : {"id", ""}) {
    all.erase(name);
    direct.erase(name);
  }
  const bool is_a_person = catalog.tenant && names_a_person(own_name_of(*catalog.tenant));
  for (const std::string& name : all) {
    if (is_a_person ? name == "tenant_id" : direct.contains(name) || rank_as_owner(name)) owners.insert(name);
  }
  return facts;
}

void add_owned_tables(const std::vector<TableOutline>& tables, TenantFacts& facts) {
  std::multimap<std::string, const TableOutline*> pointing_at;
  std::vector<std::string> pending;
  const auto add = [&](const std::string& table) {
    const base::Words words(table);
    pending.push_back(words.joined());
    // Django's names are singular, and start with their application.
    if (words.size() > 1 && !words.last().ends_with('s')) pending.push_back(words.joined(1));
  };
  for (const Name& table : facts.tables) add(table.name);
  for (const TableOutline& table : tables) {
    if (std::ranges::any_of(table.ids, [&](const std::string& id) { return facts.columns.all.contains(id); })) {
      add(table.name);
      continue;
    }
    for (const std::string& id : table.ids) {
      for (std::string& target : tables_named_by(id)) pointing_at.emplace(std::move(target), &table);
    }
  }
  while (!pending.empty()) {
    const auto [name, is_new] = facts.owned_tables.insert(std::move(pending.back()));
    pending.pop_back();
    if (!is_new) continue;
    for (auto [each, end] = pointing_at.equal_range(*name); each != end; ++each) add(each->second->name);
  }
}

}  // namespace policy
