#pragma once

#include <functional>
#include <memory>

#include "server/cli/commands.h"
#include "server/cli/process/lifetime.h"
#include "server/demo/private_cluster.h"
#include "server/settings/configuration.h"

namespace cli {

// What a command that reaches the database runs in: the demo's server if asked for, and a clean end on a signal.
// Make it on the main thread, before any other.
class Deployment {
 public:
  // For the demo, it points the configuration at the sample database.
  Deployment(const Options& options, settings::Configuration& configuration, const Lifetime& lifetime = {});

  void run(const Supervisor::Work& work) { supervisor_.run(work); }
  void run(const Supervisor::Work& work, const std::function<void()>& on_hangup) { supervisor_.run(work, on_hangup); }

 private:
  Supervisor supervisor_;
  std::unique_ptr<demo::PrivateCluster> demo_;
};

}  // namespace cli
