// --auto: a drafted catalog in place of a file.
#pragma once

#include "server/cli/commands.h"
#include "server/settings/configuration.h"

namespace cli {

// Throws UsageError if --auto is given with what it rules out, or left out where it is needed.
void check_automatic_options(const Options& options);

// Connects, drafts, and logs what is hidden.
settings::Configuration automatic_configuration(const Options& options);

// The options that make another process draft the same.
std::vector<std::string> automatic_arguments(const Options& options);

}  // namespace cli
