#include "server/cli/automatic.h"

#include <fmt/core.h>

#include "base/log.h"
#include "base/text.h"
#include "server/admin/init/draft.h"
#include "server/admin/relations/connection.h"
#include "server/service/role.h"

namespace cli {
namespace {

std::string summary_of(const admin::Draft& draft, const policy::Catalog& catalog) {
  constexpr std::size_t most_named = 8;
  std::string text = fmt::format("--auto lists {} of the tables and views, and hides ", catalog.views.size());
  text += draft.hidden.empty() ? "no column, as none looks like a secret."
                               : fmt::format("{} of their columns as likely secrets ({}).", draft.hidden.size(),
                                             base::join(draft.hidden, ", ", most_named));
  if (!draft.with_deleted.empty()) {
    text += fmt::format(" Soft-deleted rows are counted ({}).", base::join(draft.with_deleted, ", ", most_named));
  }
  if (catalog.undecided_tenant) {
    text +=
        " How tenants are kept apart cannot be told, so nothing under row-level security or with a tenant's column is "
        "served, and all other rows are: name the tenant in the catalog that `init` prints.";
  } else if (!draft.unguarded.empty()) {
    text += fmt::format(" Row-level security does not bind this role on {}, so {}.",
                        base::join(draft.unguarded, ", ", most_named),
                        catalog.tenant ? "queries there are refused" : "every row there can be read");
  }
  return text +
         " A confined role would make PostgreSQL itself refuse writes and hidden columns: run `init`, then `grants`.";
}

}  // namespace

void check_automatic_options(const Options& options) {
  if (!options.automatic) {
    if (options.schemas.empty() && options.exclude.empty()) return;
    throw UsageError("--schema and --exclude need --auto; a catalog lists its own views");
  }
  if (options.demo) throw UsageError("--auto drafts from your own database; the demo has its catalog");
  if (options.watch || options.allow_actions) {
    throw UsageError("--watch and --allow-actions need a catalog; `init > catalog.yaml` writes what --auto serves");
  }
}

settings::Configuration automatic_configuration(const Options& options) {
  const bool has_tenant = !options.environment[policy::TenantSettings().env].empty();
  admin::Draft draft;
  admin::with_connection(service::target_of({}, options.environment), [&](database::Connection& connection) {
    draft =
        admin::draft_catalog(connection, {options.schemas, true, options.exclude, has_tenant, /*skips_locks=*/true});
  });
  settings::Configuration configuration =
      settings::load(base::Yaml::parse(draft.yaml, "the drafted catalog"), {".", options.environment});
  base::log_info("{}", summary_of(draft, configuration.catalogs.front()));
  return configuration;
}

std::vector<std::string> automatic_arguments(const Options& options) {
  std::vector<std::string> arguments{"--auto"};
  for (const std::string& schema : options.schemas) arguments.insert(arguments.end(), {"--schema", schema});
  for (const std::string& pattern : options.exclude) arguments.insert(arguments.end(), {"--exclude", pattern});
  return arguments;
}

}  // namespace cli
