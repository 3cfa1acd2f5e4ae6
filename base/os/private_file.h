#pragma once

#include <filesystem>
#include <string_view>

#include "base/os/descriptor.h"

namespace os {

// The turn to rewrite a file that only its owner may read. Other processes wait for theirs until this object ends.
// A failure throws std::system_error, which names the path.
class PrivateFile {
 public:
  // The file need not exist. A symbolic link is followed, and stays.
  explicit PrivateFile(const std::filesystem::path& path);

  // A reader sees the old contents or the new, even after a crash. When root writes, the file keeps its owner, and a
  // new one gets its folder's, so that a service can still read it. On Windows it keeps its access list.
  void replace(std::string_view contents) const;

 private:
  std::filesystem::path path_;
  Descriptor lock_;  // The file cannot hold it, as it is replaced. Its folder does, or on Windows a file beside it.
};

bool anyone_can_write(const std::filesystem::path& file);

}  // namespace os
