#pragma once

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "base/error.h"
#include "policy/catalog/parameter.h"
#include "server/database/connection/connection.h"

namespace service {

// Only for our own tools. Its value is kept as JSON, which items_of reads.
inline constexpr policy::ParameterType list_of_texts{"text[]", 1009, policy::ParameterType::Kind::other,
                                                     "a list of texts"};
std::vector<std::string> items_of(const std::optional<std::string>& list);

// One value for each parameter, in order, with defaults filled in. Throws INVALID_ARGUMENT.
database::Parameters read_arguments(const std::vector<policy::Parameter>& parameters, const nlohmann::json& arguments);

base::Error invalid_argument(const policy::Parameter& parameter);

}  // namespace service
