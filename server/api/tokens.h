#pragma once

#include <stdexcept>
#include <string_view>

#include "server/api/identity.h"
#include "server/api/issuer.h"

namespace api {

// Says why, in fixed words that quote nothing of the token.
struct BadToken : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The issuer's keys have never been fetched, so no token can be judged.
struct NoKeys : std::exception {};

// Verifies a JSON Web Token against the settings' issuer and audience. Throws either of the above.
Identity identity_in(std::string_view token, const service::Service& service, Issuer& issuer);

}  // namespace api
