#include "server/cli/process/deployment.h"

#include "embedded/catalog_yaml.h"
#include "embedded/sql_demo_records_sql.h"
#include "embedded/sql_demo_shop_sql.h"
#include "policy/load/catalog_file.h"
#include "server/admin/grants/grants.h"
#include "server/database/connection/connect.h"

namespace cli {
namespace {

std::unique_ptr<demo::PrivateCluster> start_demo(const Options& options, const policy::Catalog& catalog) {
  auto cluster = std::make_unique<demo::PrivateCluster>();
  const auto owner = database::connect({cluster->url()});
  owner->run_script(embedded::sql_demo_shop_sql);
  owner->run_script(embedded::sql_demo_records_sql);
  if (options.allow_actions && !catalog.actions.empty()) {
    owner->run_script(admin::action_grants_for(*owner, catalog, "agent_rw", "agent_ro"));
  }
  setenv(catalog.action_connection.url_env.c_str(), cluster->url("postgres", "agent_rw").c_str(), 1);
  setenv(catalog.connection.url_env.c_str(), cluster->url("postgres", "agent_ro").c_str(), 1);
  setenv(catalog.tenant.value_or(policy::TenantSettings()).env.c_str(), "1", 0);  // A reload may add a tenant.
  return cluster;
}

}  // namespace

bool uses_built_in_catalog(const Options& options) { return options.demo && options.catalog.empty(); }

std::filesystem::path catalog_path(const Options& options) {
  return options.catalog.empty() ? "catalog.yaml" : policy::expand_home(options.catalog);
}

policy::Catalog load_catalog(const Options& options) {
  if (uses_built_in_catalog(options))
    return policy::load_catalog(base::Yaml::parse(embedded::catalog_yaml, "the demo's catalog"), ".");
  const std::filesystem::path path = catalog_path(options);
  if (options.catalog.empty() && !exists(path))
    throw UsageError("there is no catalog.yaml here; name one with --catalog, or try the command demo");
  const base::Yaml file = base::Yaml::read(path);
  policy::Catalog catalog = policy::load_catalog(file, absolute(path).parent_path());
  // A client may start us in any folder, and a catalog that merely lies there must not run a program.
  if (options.catalog.empty() && !catalog.connection.password_command.empty()) {
    file["connection"]["password_command"].fail("password_command runs only when the file is named with --catalog");
  }
  return catalog;
}

Deployment::Deployment(const Options& options, const policy::Catalog& catalog, const Lifetime& lifetime)
    : supervisor_(lifetime, [this] { demo_.reset(); }), demo_(options.demo ? start_demo(options, catalog) : nullptr) {}

}  // namespace cli
