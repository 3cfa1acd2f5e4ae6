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

// As in `shop_id = (SELECT shop FROM current_shop)`.
void add_column_looked_up_in(const std::set<Name>& views_of_the_tenant, const Node& test, TenantFacts& facts) {
  const auto names_one = [&](const Node& node) {
    return node.is("RangeVar") && std::ranges::count(views_of_the_tenant, node["relname"].text(), &Name::name) > 0;
  };
  if ((operator_of(test) != "=" && !test.is("SubLink")) || !has_node(test, names_one)) return;
  for (const char* side : {"lexpr", "rexpr", "testexpr"}) {
    const Node& column = under_casts(test[side]);
    if (column.is("ColumnRef")) facts.columns.all.emplace(column["fields"].last_name());
  }
}

void add_what_rules_compare(const View& view, const std::set<Name>& views_of_the_tenant, TenantFacts& facts) {
  if (!view.filters_rows()) return;
  const Node& select = *view.rules->statement.select;
  for (const char* clause : {"fromClause", "whereClause"})
    facts.columns.all.merge(facts.filter.columns_compared_by(select[clause]));
  for_each_filter_node(view, [&](const Node& node) {
    add_column_looked_up_in(views_of_the_tenant, node, facts);
    if (node.is("SelectStmt")) add_lists_of_tenants(node, facts);
    if (!node.is("A_Expr") || facts.filter.calls_a_lookup(node)) return;
    if (const std::optional<std::string> column = facts.filter.column_equated_by(node))
      facts.columns.direct.insert(*column);
  });
}

}  // namespace

bool TenantFacts::has_tenants_rows(const std::string& table) const {
  return owned_tables.contains(base::Words(table).joined());
}

std::set<std::string> tenant_columns_of(const Catalog& catalog) { return tenant_facts_of(catalog, {}).columns.all; }

TenantFacts tenant_facts_of(const Catalog& catalog, TenantReaders readers) {
  if (!catalog.tenant && !catalog.undecided_tenant) return {};
  TenantFacts facts{.columns = {.direct = {"tenant_id"}},
                    .tables = std::move(readers.tables),
                    .tied_tables = std::move(readers.tied_tables)};
  auto& [all, direct, own_name, are_of_a_person, may_be_more] = facts.columns;
  if (catalog.undecided_tenant) direct.insert(catalog.undecided_tenant->begin(), catalog.undecided_tenant->end());
  if (catalog.tenant) {
    own_name = own_name_of(*catalog.tenant);
    facts.switches = std::move(readers.switches);
    direct.insert(own_name);
    facts.filter = {catalog.tenant->setting, std::move(readers.functions), std::move(readers.lookups)};
    for (const View& view : catalog.views) add_what_rules_compare(view, readers.views_of_the_tenant, facts);
  }
  for (const auto& [name, is_equal] : readers.columns) (is_equal ? direct : all).insert(name);
  base::insert_all(all, direct);
  for (const char* name : {"id", ""}) {
    all.erase(name);
    direct.erase(name);
  }
  facts.are_any =
      catalog.tenant || !catalog.undecided_tenant->empty() || !readers.columns.empty() || !facts.tied_tables.empty();
  are_of_a_person = names_a_person(own_name);
  return facts;
}

void add_owned_tables(const Catalog& catalog, const std::vector<TableOutline>& tables, TenantFacts& facts) {
  std::multimap<std::string, const TableOutline*> pointing_at;
  std::vector<std::string> pending;
  const auto add = [&](const std::string& table) {
    const base::Words words(table);
    pending.push_back(words.joined());
    // Django's names are singular, and start with their application.
    if (words.size() > 1 && !words.last().ends_with('s')) pending.push_back(words.joined(1));
  };
  for (const Name& table : facts.tables) add(table.name);
  for (const View& view : catalog.views) {
    if (!view.bypasses_rls && facts.filter.names_tenant(where_of(view))) add(view.id.name);
  }
  for (const TableOutline& table : tables) {
    const auto may_hold_tenant = [&](const std::string& name) { return facts.columns.may_hold_tenant(name); };
    facts.are_any |= std::ranges::any_of(table.columns, may_hold_tenant);
    const std::vector<const View*> entries = catalog.views.named({.name = table.name});
    if (!entries.empty() && std::ranges::all_of(entries, &View::bypasses_rls)) continue;
    const auto says_whose = [&](const std::string& name) {
      return facts.columns.all.contains(name) || may_hold_tenant(name) || !type_column_of(name, table.columns).empty();
    };
    if (names_private_rows(table.name) || std::ranges::any_of(table.columns, says_whose)) {
      add(table.name);
      continue;
    }
    for (const std::string& column : table.columns) {
      for (std::string& target : tables_named_by(column, table.name)) pointing_at.emplace(std::move(target), &table);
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
