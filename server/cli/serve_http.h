#pragma once

#include "server/cli/commands.h"
#include "server/cli/reloader.h"
#include "server/settings/configuration.h"

namespace cli {

ExitStatus serve_http(const Options& options, settings::Configuration configuration, Reloader& reloader);

}  // namespace cli
