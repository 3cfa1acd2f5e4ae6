#include "tests/support/cluster_tools.h"

#include <sys/stat.h>

#include "tests/support/database.h"

namespace test {

os::ChildProcess::Options beside(const demo::PrivateCluster& cluster, const std::string& log_name) {
  os::ChildProcess::Options options{
      .folder = cluster.folder(), .log = cluster.folder() / log_name, .when_orphaned = os::ChildProcess::Ending::kill};
  struct stat folder = {};
  if (os::is_root() && stat(cluster.folder().c_str(), &folder) == 0) {
    options.account = os::Account{folder.st_uid, folder.st_gid};
  }
  return options;
}

void run_beside(const demo::PrivateCluster& cluster, const std::vector<std::string>& command) {
  const os::ChildProcess::Options options = beside(cluster, "tools.log");
  if (!os::ChildProcess(command, options).finish(std::chrono::minutes(2)).succeeded) {
    throw std::runtime_error(command[0] + " failed: " + read_file(options.log));
  }
}

}  // namespace test
