#pragma once

#include <memory>

#include "server/demo/private_cluster.h"
#include "server/settings/configuration.h"

namespace demo {

// Starts a private PostgreSQL with the sample data, and points the configuration's variables at it.
std::unique_ptr<PrivateCluster> start_sample_database(settings::Configuration& configuration, bool with_actions);

}  // namespace demo
