#pragma once

#include <string>

#include "server/agent/agent.h"
#include "server/agent/deadline.h"

namespace agent {

// Posts a chat request and returns the reply's body, retrying while the gateway is busy or failing.
// Throws MODEL_UNAVAILABLE, TIMEOUT or CANCELLED. The gateway's address and its own words go only to the log.
std::string post_to_gateway(const settings::Model& model, const base::Environment& environment,
                            const std::string& request, const Deadline& deadline, const Progress& progress);

}  // namespace agent
