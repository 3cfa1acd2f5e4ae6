#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "policy/catalog/catalog.h"
#include "server/cli/commands.h"
#include "server/cli/process/lifetime.h"
#include "server/demo/private_cluster.h"

namespace cli {

bool uses_built_in_catalog(const Options& options);
std::filesystem::path catalog_path(const Options& options);

// Throws base::FileError.
policy::Catalog load_catalog(const Options& options);

// What a command that reaches the database runs in: the demo's server if asked for, and a clean end on a signal.
// Make it on the main thread, before any other.
class Deployment {
 public:
  Deployment(const Options& options, const policy::Catalog& catalog, const Lifetime& lifetime = {});

  void run(const Supervisor::Work& work) { supervisor_.run(work); }
  void run(const Supervisor::Work& work, const std::function<void()>& on_hangup) { supervisor_.run(work, on_hangup); }

 private:
  Supervisor supervisor_;
  std::unique_ptr<demo::PrivateCluster> demo_;
};

}  // namespace cli
