#include "server/cli/catalogs.h"

#include "base/log.h"
#include "base/text.h"
#include "embedded/catalog_yaml.h"
#include "server/cli/automatic.h"
#include "server/cli/process/terminal.h"

namespace cli {

bool uses_built_in_catalog(const Options& options) { return options.demo && options.catalog.empty(); }

std::filesystem::path catalog_path(const Options& options) {
  return options.catalog.empty() ? "catalog.yaml" : options.environment.expand_home(options.catalog);
}

settings::Configuration load_configuration(const Options& options,
                                           const std::function<void(const std::filesystem::path&)>& before_reading) {
  check_automatic_options(options);
  if (options.automatic) return automatic_configuration(options);
  if (uses_built_in_catalog(options)) {
    return settings::load(base::Yaml::parse(embedded::catalog_yaml, "the demo's catalog"), {".", options.environment});
  }
  const auto read = [&](const std::filesystem::path& path) {
    if (before_reading) before_reading(path);
    base::Yaml file = base::Yaml::read(path);
    if (!file) {
      file.fail(
          "the file is empty, as a failed `init > FILE` leaves it; run init again and read its message, or try --auto");
    }
    // A client may start us in any folder, and a catalog that merely lies there must not run a program.
    const base::Yaml& command = file["connection"]["password_command"];
    if (options.catalog.empty() && !command.texts().empty()) {
      command.fail("password_command runs only when the file is named with --catalog");
    }
    return file;
  };
  const std::filesystem::path path = catalog_path(options);
  if (options.catalog.empty() && !exists(path)) {
    throw UsageError(
        "there is no catalog.yaml here; name one with --catalog, draft one with `init > catalog.yaml`, "
        "go without by adding --auto, or try the command demo");
  }
  const base::Yaml first = read(path);
  if (first.has("views") && !first["views"])
    first["views"].fail("\"views\" is required, and lists nothing; `init` drafts it");
  settings::Configuration loaded = settings::load(first, {absolute(path).parent_path(), options.environment}, read);
  if (loaded.catalogs.front().views.size() == 0)
    base::log_warning("{} lists no views; `init` drafts them", path.string());
  // The others would be real ones.
  if (options.demo && loaded.catalogs.size() > 1) first["databases"].fail("the demo has only one database");
  return loaded;
}

policy::Catalog& chosen_catalog(settings::Configuration& configuration, const std::string& name) {
  std::vector<std::string> names;
  for (policy::Catalog& catalog : configuration.catalogs) {
    if (name.empty() || catalog.name == name) return catalog;
    if (!catalog.name.empty()) names.push_back(catalog.name);
  }
  throw UsageError("no database is named " + printable(name) +
                   (names.empty() ? "; this catalog has no name" : "; the catalog has " + base::join(names)));
}

}  // namespace cli
