#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/catalog/catalog.h"
#include "server/service/call.h"

namespace api {

// Who is behind a request: a token's subject, or the one local user.
struct Identity {
  static Identity local(const policy::Catalog& catalog);

  service::Caller as_caller(const policy::Catalog& catalog) const;

  std::string actor;
  std::optional<std::string> tenant;  // Only the local user has none here, and takes it from the environment.
  std::optional<std::vector<std::string>> scopes;
  std::string client;
};

}  // namespace api
