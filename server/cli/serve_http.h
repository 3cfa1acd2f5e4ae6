#pragma once

#include "policy/catalog/catalog.h"
#include "server/cli/commands.h"
#include "server/cli/reloader.h"

namespace cli {

ExitStatus serve_http(const Options& options, policy::Catalog catalog, Reloader& reloader);

}  // namespace cli
