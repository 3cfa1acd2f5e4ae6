#pragma once

#include <filesystem>
#include <optional>

#include "base/os/account.h"
#include "base/os/descriptor.h"

namespace os {

// A private folder under TMPDIR, removed with this object. If the process is killed, the next one that the same user
// makes there removes it.
class TemporaryFolder {
 public:
  // Gives it to `owner`, if there is one. Throws std::exception.
  explicit TemporaryFolder(const std::optional<Account>& owner);
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  // Another path to it, short and without odd characters, that holds in this process alone.
  std::filesystem::path plain_path() const;

 private:
  std::filesystem::path path_;
  Descriptor folder_;
  Descriptor lock_;
};

}  // namespace os
