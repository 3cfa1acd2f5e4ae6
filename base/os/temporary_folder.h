#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/os/account.h"
#include "base/os/descriptor.h"

namespace os {

// A private folder under TMPDIR or TEMP, removed with this object. If the process is killed, the next one that the same
// user makes there removes it.
class TemporaryFolder {
 public:
  // Gives it to `owner`, if there is one. Throws std::exception.
  explicit TemporaryFolder(const std::optional<Account>& owner);
  TemporaryFolder(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }
  // Another path to it, short and without odd characters, that holds in this process alone. Only Linux has one:
  // elsewhere it throws std::runtime_error, which says what to change.
  std::filesystem::path plain_path() const;

 private:
  // Marks a folder as one of these, and is locked for as long as its process lives.
  static constexpr const char* lock_name = "in-use.lock";

  // The six Xs that end `pattern` stand for random characters.
  void create(std::string pattern, const std::optional<Account>& owner);
  static bool is_abandoned(const std::filesystem::path& path, const std::optional<Account>& owner);
  static void remove(const std::filesystem::path& path);

  std::filesystem::path path_;
  Descriptor folder_;
  Descriptor lock_;
};

}  // namespace os
