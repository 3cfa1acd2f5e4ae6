#include "server/admin/init/draft_tenant.h"

#include <fmt/core.h>

#include "base/text.h"
#include "policy/lineage/telling_names.h"
#include "server/admin/relations/definitions.h"
#include "server/admin/relations/policy_settings.h"
#include "server/database/connection/failure.h"

namespace admin {
namespace {

SettingsRead settings_of_policies(SettingFinder& finder, const Relations& relations) {
  SettingsRead all;
  for (const auto& [id, relation] : relations.by_id) {
    for (const Policy& policy : relation.policies) {
      for (const auto& [setting, keys] : finder.read_by(policy.condition))
        all[setting].insert(keys.begin(), keys.end());
    }
  }
  return all;
}

// PostgREST once set each claim apart, and Supabase's functions still try those settings first.
void drop_older_claim_settings(SettingsRead& settings) {
  if (!settings.contains("request.jwt.claims")) return;
  std::erase_if(settings, [](const auto& entry) {
    return entry.first == "request.jwt.claim" || entry.first.starts_with("request.jwt.claim.");
  });
}

bool has_unread_policy(const Relations& relations) {
  return std::ranges::any_of(relations.by_id, [](const auto& entry) {
    return std::ranges::any_of(entry.second.policies, [](const Policy& policy) { return policy.condition.empty(); });
  });
}

bool has_row_security(const Relations& relations) {
  return std::ranges::any_of(relations.by_id, [](const auto& entry) { return entry.second.has_row_security; });
}

// One for each name that tenants' columns often have, if so many tables have it. The likeliest comes first.
std::vector<const Column*> likely_tenant_columns(const Relations& relations, std::size_t fewest_tables) {
  std::map<std::string_view, std::pair<const Column*, std::size_t>> tables_by_name;
  for (const auto& [id, relation] : relations.by_id) {
    if (relation.is_view()) continue;
    for (const Column& column : relation.columns)
      ++tables_by_name.try_emplace(column.name, &column, 0).first->second.second;
  }
  std::multimap<std::size_t, const Column*> by_rank;
  for (const auto& [name, use] : tables_by_name) {
    const std::optional<std::size_t> rank = policy::rank_as_owner(use.first->name);
    if (rank && use.second >= fewest_tables) by_rank.emplace(*rank, use.first);
  }
  std::vector<const Column*> columns;
  columns.reserve(by_rank.size());
  for (const auto& [rank, column] : by_rank) columns.push_back(column);
  return columns;
}

Names undecided_columns(const Relations& relations, SettingFinder& finder) {
  Names columns;
  const auto add_columns_of = [&](const std::string& condition) {
    for (const auto& [setting, keys] : finder.read_by(condition)) {
      for (const std::string& name : columns_compared_with(condition, {setting, finder.readers()}))
        base::add_once(columns, name);
    }
  };
  for (const auto& [id, relation] : relations.by_id) {
    for (const Policy& policy : relation.policies) add_columns_of(policy.condition);
    if (relation.is_view())
      add_columns_of("EXISTS (" + relation.definition.substr(0, relation.definition.rfind(';')) + ')');
  }
  std::erase(columns, "id");
  for (const Column* likely : likely_tenant_columns(relations, 1)) base::add_once(columns, likely->name);
  return columns;
}

}  // namespace

DraftTenant find_tenant(database::Connection& connection, const Relations& relations, bool is_expected) {
  SettingFinder finder(connection);
  SettingsRead settings = settings_of_policies(finder, relations);
  // That policy alone may say who the tenant is.
  if (settings.empty() && has_unread_policy(relations))
    throw database::SqlFailure(database::lock_not_available, "a table with a policy is locked");
  drop_older_claim_settings(settings);
  DraftTenant tenant;
  const std::vector<const Column*> likely = likely_tenant_columns(relations, 2);
  if (settings.empty() && !has_row_security(relations) && !likely.empty()) tenant.column = likely.front();
  // A helper may put the name together, as in current_setting('app.' || key).
  const bool has_partial_name =
      std::erase_if(settings, [](const auto& entry) { return entry.first.ends_with('.'); }) > 0;
  if (has_partial_name || (settings.size() == 1 && policy::names_a_switch(settings.begin()->first))) settings.clear();
  for (const auto& [setting, keys] : settings) tenant.settings.push_back(setting);
  if (settings.size() > 1 || has_partial_name || (settings.empty() && is_expected))
    tenant.undecided = undecided_columns(relations, finder);
  if (settings.size() != 1) return tenant;

  std::set<std::string>& keys = settings.begin()->second;
  // Of a token's claims, the subject says who the caller is.
  if (keys.contains("sub")) {
    tenant.json_key = "sub";
  } else if (keys.size() == 1) {
    tenant.json_key = *keys.begin();
  }
  keys.erase(tenant.json_key);
  tenant.other_keys.assign(keys.begin(), keys.end());
  return tenant;
}

std::string tenant_filter(const Column& column, const std::string& setting) {
  const std::string name = policy::quote_identifier(column.name);
  const std::string tenant = fmt::format("current_setting({})", policy::quote_literal(setting));
  if (base::is_any_of(column.type, {"int2", "int4", "int8"})) return fmt::format("{} = {}::bigint", name, tenant);
  if (column.type == "uuid") return fmt::format("{} = {}::uuid", name, tenant);
  return fmt::format("{}{} = {}", name, column.category == 'S' ? "" : "::text", tenant);
}

}  // namespace admin
