#include "server/admin/init/draft_tenant.h"

#include "server/admin/relations/policy_settings.h"

namespace admin {
namespace {

SettingsRead settings_of_policies(database::Connection& connection, const Relations& relations) {
  SettingFinder finder(connection);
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

}  // namespace

DraftTenant find_tenant(database::Connection& connection, const Relations& relations) {
  SettingsRead settings = settings_of_policies(connection, relations);
  drop_older_claim_settings(settings);
  DraftTenant tenant;
  for (const auto& [setting, keys] : settings) tenant.settings.push_back(setting);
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

}  // namespace admin
