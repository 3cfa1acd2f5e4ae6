#include "server/demo/sample_database.h"

#include "embedded/sql_demo_records_sql.h"
#include "embedded/sql_demo_shop_sql.h"
#include "server/admin/grants/grants.h"
#include "server/database/connection/connect.h"

namespace demo {

std::unique_ptr<PrivateCluster> start_sample_database(settings::Configuration& configuration, bool with_actions) {
  const policy::Catalog& catalog = configuration.catalogs.front();
  base::Environment& environment = configuration.settings.environment;
  auto cluster = std::make_unique<PrivateCluster>(std::vector<std::string>(), environment);
  const auto owner = database::connect({cluster->url()});
  owner->run_script(embedded::sql_demo_shop_sql);
  owner->run_script(embedded::sql_demo_records_sql);
  if (with_actions && !catalog.actions.empty()) {
    owner->run_script(admin::action_grants_for(*owner, catalog, "agent_rw", "agent_ro").sql());
  }
  environment.set(catalog.action_connection.url_env, cluster->url("postgres", "agent_rw"));
  environment.set(catalog.connection.url_env, cluster->url("postgres", "agent_ro"));
  // Even if the catalog has no tenant, as a reload may add one.
  const std::string tenant_variable = catalog.tenant.value_or(policy::TenantSettings()).env;
  if (!environment.has(tenant_variable)) environment.set(tenant_variable, "1");
  return cluster;
}

}  // namespace demo
