#pragma once

#include <filesystem>

#include "base/yaml.h"
#include "policy/catalog/catalog.h"

namespace policy {

// Clients start us without a shell, so nothing has expanded a leading ~/.
std::filesystem::path expand_home(const std::string& path);

// Paths inside the file are relative to `folder`. Throws FileError at the first mistake.
Catalog load_catalog(const base::Yaml& file, const std::filesystem::path& folder);

}  // namespace policy
