#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>

#include "base/os/descriptor.h"
#include "policy/catalog/catalog.h"
#include "server/cli/commands.h"
#include "server/demo/private_cluster.h"

namespace cli {

bool uses_built_in_catalog(const Options& options);
std::filesystem::path catalog_path(const Options& options);

// Throws base::FileError.
policy::Catalog load_catalog(const Options& options);

struct Lifetime {
  bool ends_with_parent = true;
  std::chrono::milliseconds grace{500};  // For work to end after it is stopped.
};

// What a command that reaches the database runs in: the demo's server if asked for, and a clean end on a signal.
// Make it on the main thread, before any other.
class Deployment {
 public:
  Deployment(const Options& options, const policy::Catalog& catalog, const Lifetime& lifetime = {});

  using Work = std::function<void(const std::stop_token&)>;

  // Both run `work` on another thread, and stop it on SIGTERM or SIGINT, or when the parent process dies.
  // If it does not stop, because a client no longer reads, the process ends without it.

  // For a command with an end of its own: SIGHUP stops it too, and being stopped is a failure. Afterwards the demo's
  // server is gone, and a signal ends the process at once.
  void run(const Work& work);
  // For a server, which is meant to be stopped. `on_hangup` must not block.
  void run(const Work& work, const std::function<void()>& on_hangup);

 private:
  // `stops_on` is asked about each signal. The parent's death counts as SIGTERM.
  void supervise(const Work& work, const std::function<bool(int signal)>& stops_on);

  os::Descriptor signals_;
  Lifetime lifetime_;
  pid_t parent_;
  std::unique_ptr<demo::PrivateCluster> demo_;
};

}  // namespace cli
