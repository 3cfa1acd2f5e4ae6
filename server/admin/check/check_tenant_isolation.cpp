// Tries each view with no tenant and with one that does not exist. Either must give an error, or no tenant's rows.

#include <fmt/core.h>

#include "policy/rewrite/rules.h"
#include "server/admin/check/tenant_policy.h"
#include "server/admin/relations/rule_needs.h"

namespace admin {
namespace {

struct LeakProbe : ViewProbe {
  const Relation* table;
  bool is_read_as_our_role;
};

bool mentions_the_tenant(const Inspection& inspection, const std::string& sql) {
  return sql.find(inspection.catalog.tenant->setting) != std::string::npos;
}

bool filters_by_tenant(const Inspection& inspection, const policy::View& view) {
  return view.rules && mentions_the_tenant(inspection, view.rules->statement.tree->sql());
}

// A view can have rows that are no tenant's, such as a count, so a probe looks for a value from a tenant's table.
// `root` is the view's own relation, or one that its rules name.
void add_probes(const Inspection& inspection, const policy::View& view, const Relation& root,
                std::vector<LeakProbe>& probes) {
  if (inspection.known_to_leak.contains(root.id)) return;
  const bool is_own = &root == inspection.relations.find(view);
  const std::string rows = is_own ? inspection.reader.rows_of(view) : root.sql_name();
  walk_behind(inspection.relations, root, [&](const Relation& table, const Id& reader) {
    if (table.is_view()) return true;
    if (!table.has_row_security && tenant_column(inspection, table) == nullptr) return true;
    // A leak whose cause is known has a finding already.
    if (inspection.known_to_leak.contains(table.id)) return true;
    const bool is_ours = reader == inspection.relations.role;
    const auto is_from_it = [&](const Column& column) {
      return column.readable && column.origin.table == table.id && (!is_own || view.shows(column.name));
    };
    // Best by the tenant's column, as a row that has NULL there is everyone's.
    const Column* tenant = tenant_column(inspection, table);
    auto shown = std::ranges::find_if(root.columns, [&](const Column& column) {
      return is_from_it(column) && tenant != nullptr && column.name == tenant->name;
    });
    if (shown == root.columns.end()) shown = std::ranges::find_if(root.columns, is_from_it);
    if (shown != root.columns.end()) {
      const std::string column = policy::quote_identifier(shown->name);
      probes.push_back(
          {{&view, fmt::format("SELECT FROM {} v WHERE {} IS NOT NULL LIMIT 1", rows, column)}, &table, is_ours});
    } else if (is_ours && table.has_row_security) {
      probes.push_back({{&view, fmt::format("SELECT FROM {} LIMIT 1", table.sql_name())}, &table, is_ours});
    }
    return true;
  });
}

void add_probes(const Inspection& inspection, const policy::View& view, std::vector<LeakProbe>& probes) {
  const bool filters_itself = filters_by_tenant(inspection, view);
  const Relation* root = inspection.relations.find(view);
  if (root != nullptr && (!view.bypasses_rls || filters_itself || mentions_the_tenant(inspection, root->definition))) {
    add_probes(inspection, view, *root, probes);
  }
  for (const Relation* relation : bound_behind_rules(view, inspection.relations)) {
    if (!filters_itself || relation->has_row_security) add_probes(inspection, view, *relation, probes);
  }
}

void report_leak(Inspection& inspection, const LeakProbe& probe) {
  const Relation& table = *probe.table;
  const std::string message =
      fmt::format("{} shows rows of {} to a caller who is not their tenant.", probe.view->name, table.sql_name());
  const bool takes_a_policy = probe.is_read_as_our_role && table.has_row_security;
  inspection.findings.error(
      "TENANT_LEAK", probe.view->name,
      message + (probe.is_read_as_our_role ? advice_on_isolating(inspection, *probe.view, table) : ""),
      takes_a_policy ? create_tenant_policy(inspection, table, PolicyKind::restrictive) : "");
}

// Returns the probes that ended in an error.
std::vector<LeakProbe> try_as(Inspection& inspection, const std::string& tenant, const std::vector<LeakProbe>& probes) {
  const std::vector<database::ProbeResult> results = inspection.reader.run(
      "Trying other tenants", {probes.begin(), probes.end()}, tenant, inspection.catalog.limits.query_timeout);
  std::vector<LeakProbe> failed;
  for (std::size_t i = 0; i < probes.size(); ++i) {
    const std::optional<database::SqlFailure>& failure = results[i].failure;
    if (results[i].has_rows) report_leak(inspection, probes[i]);
    if (!failure) continue;
    failed.push_back(probes[i]);
    if (failure->sqlstate == "57014") {
      const std::string& view = probes[i].view->name;
      inspection.findings.warning("TENANT_UNPROVEN", view,
                                  view + " could not be tried under another tenant within the time limit.");
    }
  }
  return failed;
}

}  // namespace

void check_tenant_isolation(Inspection& inspection) {
  if (!inspection.catalog.tenant || inspection.bypasses_row_security) return;
  std::vector<LeakProbe> probes;
  for (const policy::View& view : inspection.catalog.views) {
    if (inspection.reader.select_of(view).checked) add_probes(inspection, view, probes);
  }
  try_as(inspection, "", probes);
  for (const std::string& tenant : made_up_tenants) probes = try_as(inspection, tenant, probes);
}

}  // namespace admin
