#include "server/settings/configuration.h"

#include <fmt/core.h>

#include <map>
#include <utility>

#include "policy/metrics/compiler.h"
#include "server/settings/sections.h"

namespace settings {
namespace {

using base::Yaml;

const std::vector<std::string_view> keys_of_the_server{"databases", "audit", "http", "registry", "model"};

// Refuses what two databases may not share.
class Claims {
 public:
  void add(const Yaml& file, const policy::Catalog& catalog) {
    if (catalog.name.empty()) file.fail("beside other databases, a catalog needs a name, as in name: shop");
    claim("the name " + catalog.name, file["name"], catalog);
    // Both would reach one database, and each would be checked against the other's tables.
    claim("the variable " + catalog.connection.url_env, file["connection"] ? file["connection"] : file, catalog,
          "; give each its own connection.url_env");
    if (!catalog.actions.empty()) {
      claim("the variable " + catalog.action_connection.url_env, file["actions"], catalog,
            "; give each its own action_connection.url_env");
    }
    // All that have metrics share one tool.
    if (!catalog.metrics.empty() && !std::exchange(has_metrics_, true))
      claim(std::string("a tool named ") + policy::metrics_tool_name, file["metrics"], catalog);
    for (const char* section : {"queries", "actions"}) {
      for (const Yaml& tool : file[section].items())
        claim("a tool named " + tool["name"].text(), tool["name"], catalog);
    }
  }

 private:
  void claim(const std::string& thing, const Yaml& at, const policy::Catalog& catalog, std::string_view advice = {}) {
    const auto [owner, is_new] = owners_.emplace(thing, catalog.name);
    if (!is_new) at.fail(fmt::format("the database {} already has {}{}", owner->second, thing, advice));
  }

  std::map<std::string, std::string> owners_;
  bool has_metrics_ = false;
};

policy::Catalog load_further_catalog(const Yaml& file, const policy::FilePlace& place) {
  policy::Catalog catalog = policy::load_catalog(file, place, keys_of_the_server);
  for (const std::string_view key : keys_of_the_server) {
    if (file.has(key)) file[key].fail(fmt::format("\"{}\" belongs in the first catalog, which lists this one", key));
  }
  catalog.connection.needs_url = true;  // The defaults may lead to the first database.
  return catalog;
}

}  // namespace

Configuration load(const Yaml& file, const policy::FilePlace& place, const FileReader& read) {
  Configuration loaded;
  loaded.catalogs.push_back(policy::load_catalog(file, place, keys_of_the_server));
  loaded.settings = read_settings(file, place);
  if (file["databases"].texts().empty()) return loaded;

  Claims claims;
  claims.add(file, loaded.catalogs.front());
  for (const Yaml& entry : file["databases"].items()) {
    if (entry.text().empty()) entry.fail("each of \"databases\" names a catalog's file");
    const std::filesystem::path path = place.resolve(entry.text());
    const Yaml further = read(path);
    loaded.catalogs.push_back(load_further_catalog(further, {path.parent_path(), place.environment}));
    claims.add(further, loaded.catalogs.back());
  }
  return loaded;
}

}  // namespace settings
