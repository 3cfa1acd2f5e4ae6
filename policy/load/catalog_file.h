#pragma once

#include <filesystem>

#include "base/environment.h"
#include "base/yaml.h"
#include "policy/catalog/catalog.h"

namespace policy {

// Where a file lies, for the paths inside it.
struct FilePlace {
  std::filesystem::path folder;
  base::Environment environment;

  std::filesystem::path resolve(const std::string& path) const { return folder / environment.expand_home(path); }
};

// `other_keys` are those that the file may also have, for the caller to read. Throws FileError at the first mistake.
Catalog load_catalog(const base::Yaml& file, const FilePlace& place = {},
                     std::vector<std::string_view> other_keys = {});

}  // namespace policy
