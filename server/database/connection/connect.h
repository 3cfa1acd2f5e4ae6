#pragma once

#include <chrono>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "server/database/connection/connection.h"

namespace database {

struct Target {
  std::string url;  // A URI or key=value string; when empty, libpq follows its PG* variables.
  std::vector<std::string> password_command;
  std::chrono::seconds timeout_per_host{5};
};

// For the log, never for a caller: it may name the host and the role, though no part of a password.
struct ConnectFailure : std::runtime_error {
  using std::runtime_error::runtime_error;
  bool is_connection_limit() const;
};

std::unique_ptr<Connection> connect(const Target& target);

}  // namespace database
