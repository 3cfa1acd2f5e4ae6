#include "server/admin/init/draft.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/admin/dbt/facts.h"
#include "server/admin/init/draft_allow.h"
#include "server/admin/init/draft_joins.h"
#include "server/admin/init/draft_limits.h"
#include "server/admin/init/draft_metrics.h"
#include "server/admin/init/draft_tenant.h"
#include "server/admin/init/hints.h"
#include "server/admin/init/inferred_joins.h"
#include "server/admin/init/secrets.h"
#include "server/admin/init/yaml_text.h"
#include "server/admin/relations/connection.h"

namespace admin {
namespace {

constexpr const char* head =
    R"(# Drafted by `mcp-readonly-sql init`. Remove what the model should not see, and describe the rest.
# Then run `mcp-readonly-sql grants` for the role's SQL, and `mcp-readonly-sql check` to prove the set-up.
version: 1

# The model reads this first.
# description: What this database is about, and the rules that a newcomer would get wrong.

connection:
  url_env: DATABASE_URL  # the variable that holds the connection string

limits:
  # Some clients cut a larger result, and it crowds out the conversation.
  response_size_limit_bytes: {}
{}
# Without this, the audit trail goes only to stderr.
# audit: {{file: audit.jsonl}}
)";

std::string tenant_by_column(const Column& column) {
  const std::string setting = "app." + base::ascii_lower(column.name);
  return fmt::format(
      "\n# No policy keeps tenants apart, so every row is shown. If {0} is the tenant, uncomment this and give\n"
      "# each entry a condition such as `where: {1}`. Run `check` once the tables have rows.\n"
      "# tenant: {{setting: {2}, env: TENANT_ID}}\n",
      column.name, tenant_filter(column, setting), setting);
}

std::string tenant_section(const DraftTenant& tenant) {
  if (tenant.column != nullptr) return tenant_by_column(*tenant.column);
  if (tenant.settings.size() != 1) {
    std::string yaml = "\n# If row-level security keeps tenants apart, name the setting that its policies read.\n";
    if (!tenant.settings.empty()) yaml += fmt::format("# They read several: {}\n", yaml_list(tenant.settings));
    return yaml + "# tenant: {setting: app.tenant_id, env: TENANT_ID}\n";
  }
  std::string yaml = "\n# The tables' policies read this setting, so no query runs without a value for it.\n";
  yaml += fmt::format("tenant:\n  setting: {}\n", yaml_scalar(tenant.settings[0]));
  if (!tenant.json_key.empty()) yaml += fmt::format("  json_key: {}\n", yaml_scalar(tenant.json_key));
  if (!tenant.other_keys.empty()) {
    yaml += fmt::format("  # Only the key under json_key gets a value. Policies that read {} will find NULL.\n",
                        yaml_list(tenant.other_keys));
  }
  return yaml + "  env: TENANT_ID\n";
}

std::string undecided_section(const DraftTenant& tenant) {
  if (!tenant.undecided) return "";
  return fmt::format(
      "# Until then, nothing under row-level security or with one of these columns is served. Remove this line once\n"
      "# you have named the tenant, or if every tenant's rows are meant.\nundecided_tenant: {}\n",
      yaml_list(*tenant.undecided));
}

std::string exclude_section(const Names& patterns) {
  return fmt::format(
      "\n# What `init --update` and `check` do not bring up.\n{}\n",
      patterns.empty() ? R"(# exclude: ["*_migrations", "audit.*"])" : "exclude: " + yaml_list(patterns));
}

// The tables with policies that were excluded, or that foreign keys lead to. Leaving one out must not switch off the
// tenant.
std::vector<Id> guarded_tables_beside(database::Connection& connection, Selection selection,
                                      const Relations& relations) {
  std::set<Id> beside;
  if (!std::exchange(selection.exclude, {}).empty()) {
    for (const Listable& relation : list_relations(connection, selection)) {
      if (relation.is_readable) beside.insert(relation.id);
    }
  }
  for (const auto& [id, relation] : relations.by_id) {
    for (const ForeignKey& key : relation.foreign_keys) beside.insert(key.target);
  }
  std::erase_if(beside, [&](const Id& id) { return relations.by_id.contains(id); });
  std::vector<Id> guarded;
  if (beside.empty()) return guarded;
  for (const database::Row& row :
       database::Transaction(connection, patient).query("SELECT DISTINCT polrelid AS id FROM pg_policy")) {
    if (beside.contains(row.id("id"))) guarded.push_back(row.id("id"));
  }
  return guarded;
}

std::string why_nothing_is_listed(const Selection& selection, std::size_t unreadable) {
  if (unreadable > 0) return "this role can read nothing there; connect as one that can";
  if (!selection.exclude.empty()) return "no view or table is left there; narrow --exclude";
  if (selection.schemas.empty())
    return "this database has no views or tables; see that the connection string names the right one";
  return selection.with_tables ? "there are no views or tables there; leave out --schema to list every schema"
                               : "there are no views there; add --tables to list tables";
}

}  // namespace

Draft draft_catalog(database::Connection& connection, const Selection& selection, const DbtManifest* dbt,
                    const Progress& progress) {
  std::vector<Id> ids;
  const std::vector<Listable> listable = list_relations(connection, selection);
  for (const Listable& relation : listable) {
    if (relation.is_readable) ids.push_back(relation.id);
  }
  const std::size_t unreadable = listable.size() - ids.size();
  if (ids.empty()) throw std::runtime_error(why_nothing_is_listed(selection, unreadable));
  Relations relations;
  if (selection.skips_locks) relations.locked.emplace();
  add_relations(connection, ids, relations, progress);
  if (std::ranges::all_of(relations.by_id, [](const auto& entry) { return entry.second.policies.empty(); })) {
    const std::vector<Id> guarded = guarded_tables_beside(connection, selection, relations);
    if (!guarded.empty()) add_relations(connection, guarded, relations);
  }
  if (dbt != nullptr) add_dbt_facts(*dbt, relations);

  const DraftTenant tenant = find_tenant(connection, relations, selection.has_tenant);
  Draft draft{fmt::format(head, drafted_response_bytes, limits_for_size(connection, relations)) +
              tenant_section(tenant) + undecided_section(tenant) + allow_section(connection) +
              exclude_section(selection.exclude) +
              "\n# Nothing else can be queried, whatever the role may read. Where there is `show`, no other column "
              "exists.\n"};
  if (unreadable > 0)
    draft.yaml += fmt::format("# Left out: {} that the role which drafted this cannot read.\n", unreadable);
  const SecretFinder finder(relations, ids);
  std::vector<Entry> entries;
  for (const Id& id : ids) {
    const Relation& relation = relations.by_id.at(id);
    Entry entry = new_entry(relation, finder.secrets_of(relation));
    for (const std::string& secret : entry.secrets) draft.hidden.push_back(relation.name.name + '.' + secret);
    if (entry.shown.empty()) {
      draft.yaml +=
          fmt::format("# Left out: {}, which has no column but likely secrets.\n", yaml_scalar(relation.sql_name()));
    } else {
      entries.push_back(std::move(entry));
    }
  }
  if (entries.empty()) throw std::runtime_error("every column there looks like a secret; write the catalog by hand");
  add_declared_joins(relations, entries);
  add_inferred_joins(relations, entries);

  draft.yaml += "views:";
  for (const Entry& entry : entries) {
    if (!likely_filter(*entry.relation).empty()) draft.with_deleted.push_back(entry.relation->name.name);
    draft.yaml += '\n';
    for (const std::string& line : entry_as_yaml(entry)) draft.yaml += "  " + line + '\n';
  }
  if (dbt != nullptr) add_dbt_metrics(*dbt, entries, draft);
  for (const auto& [id, relation] : relations.by_id) {
    if (relation.exempt_readers.contains(relations.role)) draft.unguarded.push_back(relation.sql_name());
  }
  return draft;
}

}  // namespace admin
