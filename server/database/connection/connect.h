#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/environment.h"
#include "server/database/connection/connection.h"

namespace database {

struct Target {
  std::string url;  // A URI or key=value string; when empty, libpq follows its PG* variables.
  std::vector<std::string> password_command;
  std::string variable;  // Where the string came from, for messages.
  bool needs_url = false;
  // For all the hosts together. When set, it overrides libpq's connect_timeout.
  std::optional<std::chrono::milliseconds> connect_timeout;
  // For each of several hosts, when no timeout is set here or for libpq.
  std::chrono::seconds timeout_per_host{2};
  base::Environment environment;  // To name a variable that libpq has taken a bad value from.
};

// Its message may name the host and the role, though no part of a password, and so is for the log.
struct ConnectFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// One that only the administrator can fix. Its message is a sentence that a caller may see.
struct SetupFailure : ConnectFailure {
  using ConnectFailure::ConnectFailure;
};

std::unique_ptr<Connection> connect(const Target& target);

}  // namespace database
