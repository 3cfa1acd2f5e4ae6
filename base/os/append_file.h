#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include "base/os/descriptor.h"

namespace os {

// A file that several processes append to. A failure throws std::system_error, which names the path.
class AppendFile {
 public:
  // If there is none, creates one that only this user can read.
  explicit AppendFile(std::string path);

  // Takes the lock, until this object ends. False if another holds it.
  bool try_lock();

  bool is_regular() const;
  // Nothing for an empty file.
  std::optional<char> last_byte() const;

  // In one write. Returns how many of the bytes found room.
  std::size_t append(std::string_view bytes);

 private:
  std::string path_;
  Descriptor file_;
};

}  // namespace os
