#include "server/cli/launch.h"

#include <algorithm>

#include "base/os/this_process.h"
#include "base/text.h"
#include "policy/load/catalog_sections.h"
#include "server/cli/automatic.h"
#include "server/cli/catalogs.h"

namespace cli {
namespace {

using base::Environment;
using Variable = Launch::Variable;

std::string_view word_ending(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  return text.substr(text.find_last_of(" ?&") + 1);
}

// In either of libpq's forms. What is not recognised counts as a secret.
bool holds_no_secret(std::string_view url) {
  constexpr auto none = std::string_view::npos;
  const std::size_t scheme = url.find("://");
  if (scheme == none && url.find('=') == none) return false;
  if (const std::size_t at = url.rfind('@'); at != none && url.find(':', scheme == none ? 0 : scheme + 1) < at) {
    return false;
  }
  for (std::size_t equals = url.find('='); equals != none; equals = url.find('=', equals + 1)) {
    if (!base::is_any_of(word_ending(url.substr(0, equals)),
                         {"host", "hostaddr", "port", "dbname", "user", "service", "passfile", "sslmode", "sslcert",
                          "sslkey", "sslrootcert", "connect_timeout", "application_name", "target_session_attrs"})) {
      return false;
    }
  }
  return true;
}

Variable connection_string(const Environment& environment, const std::string& name, std::string meaning) {
  const std::string url = environment[name];
  return {name, std::move(meaning), true, holds_no_secret(url) ? url : ""};
}

Variable plain(const Environment& environment, const std::string& name, std::string meaning) {
  return {name, std::move(meaning), false, environment[name]};
}

// Those that are set, as they fill in whatever the connection string leaves out.
std::vector<Variable> libpq_variables(const Environment& environment) {
  std::vector<Variable> variables;
  for (const char* name :
       {"PGHOST", "PGHOSTADDR", "PGPORT", "PGDATABASE", "PGUSER", "PGPASSFILE", "PGSERVICE", "PGSERVICEFILE",
        "PGSYSCONFDIR", "PGSSLMODE", "PGSSLCERT", "PGSSLKEY", "PGSSLROOTCERT", "PGSSLCRL", "PGCHANNELBINDING",
        "PGGSSENCMODE", "PGREQUIREAUTH", "PGTARGETSESSIONATTRS", "PGCONNECT_TIMEOUT"}) {
    if (!environment[name].empty()) variables.push_back(plain(environment, name, "a setting of libpq"));
  }
  if (!environment["PGOPTIONS"].empty()) variables.push_back({"PGOPTIONS", "options for the database session"});
  if (!environment["PGPASSWORD"].empty()) variables.push_back({"PGPASSWORD", "the database password"});
  return variables;
}

std::vector<Variable> variables_for(const Options& options, const settings::Configuration& configuration) {
  const Environment& environment = options.environment;
  std::vector<Variable> variables;
  const auto add = [&](Variable variable) {
    if (std::ranges::count(variables, variable.name, &Variable::name) == 0) variables.push_back(std::move(variable));
  };
  if (options.demo) {
    if (!environment["PG_BIN"].empty()) add(plain(environment, "PG_BIN", "the folder of PostgreSQL's programs"));
  } else {
    const std::vector<Variable> of_libpq = libpq_variables(environment);
    for (const policy::Catalog& catalog : configuration.catalogs) {
      const std::string of_it = configuration.catalogs.size() > 1 ? " for " + catalog.name : "";
      if (of_libpq.empty() || !of_it.empty() || !environment[catalog.connection.url_env].empty()) {
        add(connection_string(environment, catalog.connection.url_env, "the database's connection string" + of_it));
      }
      for (const Variable& variable : of_libpq) add(variable);
      if (options.allow_actions && (&catalog == &configuration.catalogs.front() || !catalog.actions.empty()))
        add(connection_string(environment, catalog.action_connection.url_env, "the connection string for actions"));
      if (catalog.tenant) add(plain(environment, catalog.tenant->env, "the tenant" + of_it));
      if (!catalog.mask_key_env.empty()) add({catalog.mask_key_env, "the key of hash masks" + of_it});
    }
  }
  if (!configuration.settings.audit.url_env.empty())
    add(connection_string(environment, configuration.settings.audit.url_env, "the audit trail's connection string"));
  if (!environment["MCP_ACTOR"].empty()) add(plain(environment, "MCP_ACTOR", "the name in the audit trail"));
  return variables;
}

// Nothing connects here, so whether --auto will draft a tenant shows only in its variable.
settings::Configuration configuration_to_launch(const Options& options) {
  if (!options.automatic) return load_configuration(options);
  check_automatic_options(options);
  policy::Catalog catalog;
  if (!options.environment[policy::TenantSettings().env].empty()) catalog.tenant.emplace();
  return {.catalogs = {catalog}};
}

// Links are kept, as one may be swapped later.
std::filesystem::path absolute_catalog_path(const Options& options) {
  const std::filesystem::path path = absolute(catalog_path(options));
  std::error_code missing;
  return equivalent(path, path.lexically_normal(), missing) ? path.lexically_normal() : path;
}

}  // namespace

// Clients put it in tools' names, and TOML takes it as a bare key.
std::string entry_name(const Options& options) {
  if (options.name.empty()) return options.demo ? "readonly-sql-demo" : "readonly-sql";
  constexpr std::size_t longest_name = 64;
  if (!policy::is_word(options.name, "-") || options.name.size() > longest_name) {
    throw UsageError("--name takes up to 64 of A-Z, a-z, 0-9, _ and -, a letter first");
  }
  return options.name;
}

Launch launch_for(const Options& options) {
  Launch launch{.name = entry_name(options),
                .command = os::program_path().string(),
                .arguments = {options.demo ? "demo" : "serve"},
                .variables = variables_for(options, configuration_to_launch(options))};
  if (options.allow_actions) launch.arguments.emplace_back("--allow-actions");
  if (uses_built_in_catalog(options)) return launch;
  if (options.automatic) {
    std::ranges::move(automatic_arguments(options), std::back_inserter(launch.arguments));
    return launch;
  }
  launch.arguments.insert(launch.arguments.end(), {"--catalog", absolute_catalog_path(options).string()});
  if (options.watch) launch.arguments.emplace_back("--watch");
  return launch;
}

}  // namespace cli
