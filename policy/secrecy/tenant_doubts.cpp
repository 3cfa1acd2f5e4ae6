// Whether an entry gives one tenant the rows of all.

#include "base/text.h"
#include "policy/lineage/telling_names.h"
#include "policy/rewrite/rules.h"
#include "policy/secrecy/doubts.h"

namespace policy {
namespace {

constexpr const char* isolate_it =
    "Give it a policy or a `where` on the tenant; for a view with LIMIT, DISTINCT ON or a window, put that in the "
    "view. If it is meant for all tenants, give it `bypasses_rls: true`.";
constexpr const char* decide_it =
    "Replace `undecided_tenant` with `tenant`, in a catalog that `init` prints. Only remove it if every tenant's rows "
    "are meant.";

bool filters_by_tenant(const View* entry, const Catalog& catalog) {
  return entry != nullptr && !entry->bypasses_rls && catalog.tenant &&
         entry->where.find(catalog.tenant->setting) != std::string::npos;
}

// Where the database has no foreign key, the catalog may have a join.
bool joins_to_tenants_rows(const View& view, const Surroundings& around, std::set<const View*>& seen) {
  return std::ranges::any_of(view.joins, [&](const Join& join) {
    if (join.to->bypasses_rls || !join.to->sql.empty() || !seen.insert(join.to).second) return false;
    const std::shared_ptr<const Lineage>& lineage = around.relation_of(*join.to).lineage;
    if (!lineage) return false;
    const auto has_tenants = [&](const Scan& scan) {
      return scan.is_shown &&
             (scan.signs->has_tenant_policy || base::overlap(scan.signs->columns, around.tenant_facts().columns.all));
    };
    return filters_by_tenant(join.to, around.catalog) || std::ranges::any_of(lineage->scans.all, has_tenants) ||
           joins_to_tenants_rows(*join.to, around, seen);
  });
}

// As `accounts` does, when account_id says whose a row is.
bool lists_tenants(const View& view, const TenantFacts& tenants) {
  return std::ranges::any_of(view.joined_from, [&](const Join* join) {
    return join->columns.size() == 1 && tenants.columns.all.contains(join->columns[0]);
  });
}

// Where neither keys nor joins are declared, names are all that there is to go by.
bool seems_to_belong_to_tenants(const Scan& scan, const TenantFacts& tenants) {
  const auto is_owned = [&](const std::string& table) { return tenants.has_tenants_rows(table); };
  const auto points_at_one = [&](const std::string& column) {
    return std::ranges::any_of(tables_named_by(column, scan.table.name), is_owned);
  };
  return names_private_rows(scan.table.name) || std::ranges::any_of(scan.signs->columns, points_at_one) ||
         std::ranges::any_of(scan.signs->referenced, is_owned, &Name::name);
}

bool an_entry_has_tenants_in(const Name& table, const Surroundings& around) {
  return std::ranges::any_of(around.catalog.views, [&](const View& entry) {
    const auto is_it = [&](const RelationUse& use) { return use.view->id == table; };
    if (!entry.filters_rows() || entry.bypasses_rls || std::ranges::none_of(entry.rules->statement.relations, is_it))
      return false;
    const Listed other{entry, around.facts_of(entry), around};
    const Given& given = other.given();
    return tables_of_tenants(given.scans, given.columns, around.tenant_facts().columns.direct).contains(table);
  });
}

std::optional<Doubt> doubt_about(const Scan& scan, const Listed& listed) {
  const SignsOfTenants& table = *scan.signs;
  const TenantFacts& tenants = listed.around.tenant_facts();
  const View& view = listed.view;
  const std::string remedy = listed.around.catalog.tenant ? isolate_it : decide_it;
  const auto says_whose = [&](const std::string& name) { return tenants.columns.may_hold_tenant(name); };
  if (std::ranges::any_of(table.columns, says_whose)) {
    return Doubt{"TENANT_LEAK", view.name + " reads a table with a tenant's column, and nothing ties it to the tenant.",
                 remedy};
  }
  if (table.has_tenant_policy) {
    return Doubt{
        "TENANT_LEAK", view.name + " reads a table with a policy on the tenant, which does not hold for every row.",
        "Turn on its row-level security, and leave no other policy that lets rows through. If it is meant for all "
        "tenants, give the entry `bypasses_rls: true`."};
  }
  if (!tenants.are_any) return std::nullopt;
  const View* entry = listed.around.catalog.views.entry_for(scan.table);
  const bool has_joins = entry != nullptr && !entry->bypasses_rls;
  if (tenants.tables.contains(scan.table) || (has_joins && lists_tenants(*entry, tenants))) {
    return Doubt{"NO_TENANT_FILTER", view.name + " lists the tenants, and would show each of them all.", remedy};
  }
  const auto has_tenants_rows = [&](const Name& referenced) {
    const Catalog& catalog = listed.around.catalog;
    return tenants.tables.contains(referenced) || filters_by_tenant(catalog.views.entry_for(referenced), catalog);
  };
  std::set<const View*> seen{entry};
  if (table.refers_to_tenant_policy || table.points_at_any_table || base::overlap(table.columns, tenants.columns.all) ||
      std::ranges::any_of(table.referenced, has_tenants_rows) ||
      base::overlap(table.columns_of_referenced, tenants.columns.all) ||
      (has_joins && joins_to_tenants_rows(*entry, listed.around, seen))) {
    return Doubt{"NO_TENANT_FILTER",
                 view.name + " has rows that belong to tenants' rows, and nothing ties them to the tenant.", remedy};
  }
  if (tenants.tied_tables.contains(scan.table) || an_entry_has_tenants_in(scan.table, listed.around)) {
    return Doubt{
        "TENANT_LEAK",
        view.name + " reads a table that a view tells apart by tenant, and nothing here ties it to the tenant.",
        remedy};
  }
  if (seems_to_belong_to_tenants(scan, tenants)) {
    return Doubt{"NO_TENANT_FILTER",
                 view.name + " reads a table whose names suggest tenants' rows, and nothing ties it to the tenant.",
                 remedy};
  }
  return std::nullopt;
}

// With a tenant, leaks_tenants has refused all but what lies within a function.
bool skips_policies(const Listed& listed) {
  const auto is_listed = [&](const Name& table) { return listed.around.catalog.views.entry_for(table) != nullptr; };
  return std::ranges::any_of(listed.row_sources(), [&](const Lineage* lineage) {
    return lineage->goes_around_policies || std::ranges::any_of(lineage->stricter_relatives, is_listed) ||
           (listed.facts.skips_it_by_a_view && lineage->has_policy_that_filters);
  });
}

bool has_switch_on(const Listed& listed) {
  // Without a json_key, the tenant's own setting may have any other claim.
  const TenantSettings& tenant = *listed.around.catalog.tenant;
  const auto is_on = [&](const Switch& each) {
    return base::ascii_lower(each.setting) == base::ascii_lower(tenant.setting)
               ? tenant.json_key.empty()
               : each.may_be_on_by(listed.around.setting(each.setting));
  };
  std::vector<Switch> switches;
  for (const Lineage* lineage : listed.lineages()) base::append(switches, lineage->switches);
  if (filter_calls(listed.view, listed.around.catalog.allow.functions))
    base::append(switches, listed.around.tenant_facts().switches);
  return std::ranges::any_of(switches, is_on);
}

}  // namespace

std::vector<Scan> Listed::scans_open_to_all() const {
  if (!around.catalog.tenant && !around.catalog.undecided_tenant) return {};
  const Scans& tied = scans();
  // Then the tenants' columns need not be read.
  if (std::ranges::all_of(tied.all, &Scan::is_isolated_for_certain)) return {};
  const Reaches reaches(tied, around.tenant_facts().columns);
  std::vector<Scan> open;
  for (std::size_t i = 0; i < tied.all.size(); ++i) {
    if (reaches.is_open(i)) open.push_back(tied.all[i]);
  }
  return open;
}

void add_tenant_doubts(const Listed& listed, std::vector<Doubt>& doubts) {
  const Catalog& catalog = listed.around.catalog;
  const View& view = listed.view;
  // That can affect the other relations of a statement, so bypasses_rls does not settle it.
  if (catalog.tenant && std::ranges::any_of(listed.lineages(), &Lineage::changes_settings)) {
    doubts.push_back(
        {"TENANT_LEAK",
         view.name + " calls a function that changes a setting, which could change the tenant or lift a policy.",
         "Take it out of the catalog, or use a function that sets nothing."});
  }
  if (view.bypasses_rls) return;
  if (catalog.undecided_tenant && std::ranges::any_of(listed.row_sources(), &Lineage::has_row_security)) {
    doubts.push_back(
        {"TENANT_LEAK", view.name + " is under row-level security, and the catalog names no tenant.", decide_it});
    return;
  }
  if (catalog.tenant && has_switch_on(listed)) {
    doubts.push_back({"TENANT_LEAK", view.name + " gives every tenant's rows under a setting that this role has.",
                      "A policy or a view admits them by a custom setting. Reset that for the role, or set it to off. "
                      "If it is a claim beside the tenant, give `tenant` a `json_key`."});
  }
  std::set<Name> judged;
  for (const Scan& scan : listed.scans_open_to_all()) {
    std::optional<Doubt> doubt = judged.insert(scan.table).second ? doubt_about(scan, listed) : std::nullopt;
    if (!doubt) continue;
    doubt->table = scan.table;
    doubt->is_accepted = scan.signs->has_policies && catalog.accepts("OPEN_POLICY", quote_name(scan.table));
    doubts.push_back(std::move(*doubt));
  }
  if (skips_policies(listed)) {
    doubts.push_back(
        {"SKIPS_ROW_SECURITY", view.name + " skips policies that bind this role, so it shows the rows that they hide.",
         "Make a view security_invoker and a function SECURITY INVOKER, and give a partition and its parent the "
         "same policies. If it is meant to show all rows, give it `bypasses_rls: true`."});
  }
}

}  // namespace policy
