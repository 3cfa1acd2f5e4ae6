#pragma once

#include <filesystem>

#include "base/os/windows/win32.h"

namespace os {

// Who may use a file or a folder that is about to be created. A failure throws std::system_error.
class AccessList {
 public:
  // This user, the system and the administrators, as mode 0600 admits root. It inherits nothing from its folder.
  static AccessList only_this_user();
  static AccessList like(const std::filesystem::path& file);

  SECURITY_ATTRIBUTES* attributes() { return &attributes_; }

 private:
  explicit AccessList(void* descriptor) : descriptor_(descriptor), attributes_{sizeof attributes_, descriptor, FALSE} {}

  Local<void> descriptor_;
  SECURITY_ATTRIBUTES attributes_;
};

bool belongs_to_this_user(const std::filesystem::path& path);

}  // namespace os
