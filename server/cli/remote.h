#pragma once

#include <optional>
#include <string>

#include "server/cli/launch.h"

namespace cli {

// How a client reaches a server that is already running, over HTTP.
struct Remote {
  std::string name;
  std::string url;
  bool is_exposed = false;                // Plain HTTP, beyond this machine.
  std::optional<Launch::Variable> token;  // None if the client signs in at an issuer.
};

// For --url. It needs no catalog, but reads one that is there. Throws as load_configuration does.
Remote remote_for(const Options& options);

}  // namespace cli
