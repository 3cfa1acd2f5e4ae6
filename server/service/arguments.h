#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "base/error.h"
#include "policy/catalog/parameter.h"
#include "server/database/connection/connection.h"

namespace service {

// One value for each parameter, in order, with defaults filled in. Throws INVALID_ARGUMENT.
database::Parameters read_arguments(const std::vector<policy::Parameter>& parameters, const nlohmann::json& arguments);

base::Error invalid_argument(const policy::Parameter& parameter);

}  // namespace service
