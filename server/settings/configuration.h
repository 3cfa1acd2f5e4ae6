#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "policy/load/catalog_file.h"
#include "server/settings/settings.h"

namespace settings {

// A catalog file and those that it names, loaded.
struct Configuration {
  Settings settings;
  std::vector<policy::Catalog> catalogs;  // One for each database; the first file's comes first.
};

using FileReader = std::function<base::Yaml(const std::filesystem::path&)>;

// `read` is given each file under `databases`. Throws base::FileError at the first mistake.
Configuration load(const base::Yaml& file, const policy::FilePlace& place, const FileReader& read = base::Yaml::read);

}  // namespace settings
