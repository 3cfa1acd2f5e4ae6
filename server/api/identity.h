#pragma once

#include <optional>

#include "server/service/scopes.h"
#include "server/service/service.h"

namespace api {

inline std::vector<std::string> reading_scopes() {
  return {service::scope::read, service::scope::list_views, service::scope::describe_view};
}

// Who is behind a request: a token's subject or, as it starts out, the one local user.
struct Identity {
  // The local user's tenants are read for each call, since a reload can add one or name another variable for it.
  service::Caller as_caller(const service::Service& service) const { return bearer ? *bearer : service.local_caller(); }
  bool has_scope(std::string_view scope) const { return !bearer || bearer->has_scope(scope); }

  // Equal for the requests of one subject with the same tenants, and for no other.
  std::string key() const {
    if (!bearer) return {};
    std::string text = bearer->actor;
    for (const auto& [database, tenant] : bearer->tenants) {
      if (!tenant.empty()) text += '\0' + database + '\0' + tenant;
    }
    return text;
  }

  std::optional<service::Caller> bearer;
};

}  // namespace api
