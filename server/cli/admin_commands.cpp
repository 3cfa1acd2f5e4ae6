// init, grants and check: they read the database, and print.

#include <fmt/core.h>

#include <iostream>

#include "base/log.h"
#include "base/os/terminal.h"
#include "base/text.h"
#include "server/admin/check/check.h"
#include "server/admin/dbt/manifest.h"
#include "server/admin/grants/grants.h"
#include "server/admin/init/draft.h"
#include "server/admin/init/update.h"
#include "server/admin/relations/connection.h"
#include "server/cli/catalogs.h"
#include "server/cli/check_report.h"
#include "server/cli/process/log.h"
#include "server/service/role.h"

namespace cli {
namespace {

// One line, which is rewritten as a step goes on and erased at its end.
admin::Progress progress_on_a_terminal() {
  if (!os::standard_error_is_a_terminal()) return {};
  return [](std::string_view step, std::size_t done, std::size_t total) {
    constexpr std::string_view erase_line = "\r\x1b[K";
    std::cerr << erase_line << (done < total ? fmt::format("{}: {} of {}", step, done, total) : "") << std::flush;
  };
}

void require_role_name(const std::string& name) {
  constexpr std::size_t longest_name = 63;
  if (name.empty() || name.size() > longest_name || name == "public" || name.starts_with("pg_")) {
    throw UsageError("a role's name has 1 to 63 bytes, is not public, and does not start with pg_");
  }
}

// Without the options that are init's own.
Options for_loading(Options options) {
  options.schemas.clear();
  options.exclude.clear();
  return options;
}

std::string drafted(const Options& options, const admin::Selection& selection, const admin::DbtManifest* dbt) {
  // A catalog, if one is named, only says how to connect.
  settings::Configuration configuration{.catalogs = {policy::Catalog()}};
  if (!options.catalog.empty()) configuration = load_configuration(for_loading(options));
  const policy::Catalog& catalog = chosen_catalog(configuration, options.database);
  admin::Draft draft;
  admin::with_connection(service::target_of(catalog, options.environment), [&](database::Connection& connection) {
    draft = admin::draft_catalog(connection, selection, dbt, progress_on_a_terminal());
  });
  for (const std::string& note : draft.metrics_left_out) base::log_warning("left out the dbt metric {}", note);
  return draft.yaml;
}

std::string updated(const Options& options, const admin::Selection& selection, const admin::DbtManifest* dbt) {
  std::vector<std::filesystem::path> files;  // One for each catalog.
  settings::Configuration configuration =
      load_configuration(for_loading(options), [&](const std::filesystem::path& file) { files.push_back(file); });
  const policy::Catalog& catalog = chosen_catalog(configuration, options.database);
  const std::filesystem::path& file = files.at(static_cast<std::size_t>(&catalog - configuration.catalogs.data()));
  if (!is_regular_file(file)) throw UsageError("--update needs the catalog in a regular file");
  std::string text = base::read_file(file);
  if (base::contains(text, '\0')) throw base::FileError(file.string() + ": save the file as UTF-8 to update it");
  admin::with_connection(service::target_of(catalog, options.environment), [&](database::Connection& connection) {
    text = admin::updated_catalog(connection, catalog, text, selection, dbt, progress_on_a_terminal());
  });
  return text;
}

}  // namespace

ExitStatus init(const Options& options) {
  if (options.automatic) throw UsageError("init needs no --auto: without --schema, it prints what --auto serves");
  std::optional<admin::DbtManifest> dbt;
  if (!options.dbt_manifest.empty()) dbt.emplace(options.environment.expand_home(options.dbt_manifest));
  const admin::Selection selection{options.schemas, options.tables, options.exclude};
  const std::string text = (options.update ? updated : drafted)(options, selection, dbt ? &*dbt : nullptr);
  if (text.size() > base::largest_file_mebibytes << 20) {
    throw std::runtime_error(fmt::format(
        "the draft would be larger than {} MiB, and so would not load; narrow it with --schema or --exclude",
        base::largest_file_mebibytes));
  }
  std::cout << text;
  return fine;
}

ExitStatus grants(const Options& options) {
  const bool with_actions = !options.action_role.empty();
  require_role_name(options.role);
  if (with_actions) require_role_name(options.action_role);
  if (options.action_role == options.role) throw UsageError("actions need another role than the one that reads");
  settings::Configuration configuration = load_configuration(options);
  if (options.database.empty() && configuration.catalogs.size() > 1) {
    throw UsageError("the SQL is for one database; name it with --database");
  }
  const policy::Catalog& catalog = chosen_catalog(configuration, options.database);
  if (with_actions && catalog.actions.empty()) throw UsageError("--action-role needs actions in the catalog");
  admin::with_connection(service::target_of(catalog, options.environment), [&](database::Connection& connection) {
    admin::GrantScript script = admin::grants_for(connection, catalog, options.role);
    if (with_actions) script.append(admin::action_grants_for(connection, catalog, options.action_role, options.role));
    std::cout << "-- For mcp-readonly-sql. Apply this as an administrator; applying it again does no harm.\n"
                 "-- It sets no password: use psql's \\password. Run `check` for what else a role can do.\n"
              << script.sql();
    for (const std::string& other : script.others()) base::log_warning("a part of this SQL must be run as {}", other);
  });
  return fine;
}

ExitStatus check(const Options& options) {
  settings::Configuration configuration = load_configuration(options);
  if (!options.database.empty()) configuration.catalogs = {chosen_catalog(configuration, options.database)};
  const admin::Report report = admin::check(configuration, progress_on_a_terminal());
  flush_log();
  std::cout << (options.json ? report_as_json(report) : report_as_text(report));
  return report.passes() ? fine : failed;
}

}  // namespace cli
