#include "policy/secrecy/tenancy.h"

#include "policy/rewrite/rules.h"

namespace policy {

std::set<std::string> tenant_columns_of(const Catalog& catalog, const std::vector<Name>& tenant_functions) {
  if (!catalog.tenant && !catalog.undecided_tenant) return {};
  std::set<std::string> names{"tenant_id"};
  if (catalog.undecided_tenant) names.insert(catalog.undecided_tenant->begin(), catalog.undecided_tenant->end());
  if (!catalog.tenant) return names;
  const std::string& setting = catalog.tenant->setting;
  names.insert(catalog.tenant->json_key.empty() ? setting.substr(setting.rfind('.') + 1) : catalog.tenant->json_key);
  const TenantFilter filter{setting, tenant_functions};
  for (const View& view : catalog.views) names.merge(filter.columns_compared_by(where_of(view)));
  names.erase("id");
  return names;
}

}  // namespace policy
