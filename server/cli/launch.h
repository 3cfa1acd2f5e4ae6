#pragma once

#include <string>
#include <vector>

#include "server/cli/commands.h"

namespace cli {

// How a client must start this program for it to serve as it would from this shell.
struct Launch {
  struct Variable {
    std::string name;
    std::string meaning;
    bool is_secret = true;     // Whether it may hold a secret.
    std::string public_value;  // Its value here, if it has one that is known to hold none.
  };

  std::string name;
  std::string command;
  std::vector<std::string> arguments;
  std::vector<Variable> variables;
};

// Of the server in a client's configuration. Throws UsageError.
std::string entry_name(const Options& options);

// Throws as load_configuration does.
Launch launch_for(const Options& options);

}  // namespace cli
