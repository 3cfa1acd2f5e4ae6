// The catalog files that the options name.
#pragma once

#include <filesystem>
#include <functional>

#include "server/cli/commands.h"
#include "server/settings/configuration.h"

namespace cli {

bool uses_built_in_catalog(const Options& options);
std::filesystem::path catalog_path(const Options& options);

// Throws base::FileError.
settings::Configuration load_configuration(
    const Options& options, const std::function<void(const std::filesystem::path&)>& before_reading = {});

// The one that --database names, else the first. Throws UsageError.
policy::Catalog& chosen_catalog(settings::Configuration& configuration, const std::string& name);

}  // namespace cli
