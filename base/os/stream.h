#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include "base/os/wakeup.h"

namespace os {

// Reads once from a pipe, a file or a terminal. 0 at the end of input or on a failure; nothing if it should be tried
// again.
std::optional<std::size_t> read_some(Handle input, std::span<char> buffer);

// Waits for as long as its reader takes, and gives up on a failure.
void write_to_standard_error(std::string_view bytes);

// An output whose writer can be released while it waits for a reader. While it lives, a POSIX pipe or socket is
// non-blocking.
class Output {
 public:
  explicit Output(Handle output);
  ~Output();

  // One thread at a time. False if not all could be written, and then nothing more is.
  bool write(std::string_view bytes);

  // From any thread. Gives up the write that is under way, and all later ones.
  void close();

 private:
  void wait_for_room() const;

  Handle output_;
  std::optional<int> flags_to_restore_;
  std::atomic<bool> is_closed_ = false;
  Wakeup closed_;
};

}  // namespace os
