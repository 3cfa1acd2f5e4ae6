#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/os/child_process.h"
#include "base/os/temporary_folder.h"
#include "base/os/user.h"

namespace demo {

// A throwaway PostgreSQL that listens only on a Unix socket in a private temporary folder, and is removed with this
// object.
class PrivateCluster {
 public:
  // Each setting is "name=value". Clears libpq's PG* variables. Throws std::exception when the server cannot start.
  explicit PrivateCluster(std::vector<std::string> settings = {},
                          const base::Environment& environment = os::read_environment());
  PrivateCluster(const PrivateCluster&) = delete;
  ~PrivateCluster();

  // The server also stops when the thread that started it ends.
  void start();
  void stop();

  const std::filesystem::path& folder() const { return folder_.path(); }
  const std::filesystem::path& programs() const { return programs_; }
  std::string url(const std::string& database = "postgres", const std::string& role = "postgres") const;

 private:
  os::ChildProcess::Options options() const;
  [[noreturn]] void fail(const std::string& what) const;

  std::vector<std::string> settings_;
  std::filesystem::path programs_;
  std::optional<os::Account> account_;
  os::TemporaryFolder folder_;
  std::unique_ptr<os::ChildProcess> server_;
};

}  // namespace demo
