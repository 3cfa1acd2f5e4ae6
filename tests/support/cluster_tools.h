// For the programs that run beside a private PostgreSQL.
#pragma once

#include <string>
#include <vector>

#include "server/demo/private_cluster.h"

namespace test {

// To run in the cluster's folder, as the server's own user, with the output in `log_name` there.
os::ChildProcess::Options beside(const demo::PrivateCluster& cluster, const std::string& log_name);

// Throws, with its output, if the command fails.
void run_beside(const demo::PrivateCluster& cluster, const std::vector<std::string>& command);

}  // namespace test
