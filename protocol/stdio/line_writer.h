#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>

#include "protocol/stdio/descriptor.h"

namespace protocol {

// Writes whole lines, from several threads. It buffers nothing: a client that stops reading holds up the writers.
// While it lives, a pipe or a socket is non-blocking, so that `close` can release them.
class LineWriter {
 public:
  explicit LineWriter(int output);
  ~LineWriter();

  // Adds the newline. False if the line could not be written, and then no later one is.
  bool write(std::string line);

  // Gives up the line that is being written, and all later ones.
  void close();

 private:
  void wait_for_room() const;

  int output_;
  std::optional<int> flags_to_restore_;
  std::mutex mutex_;
  std::atomic<bool> closed_ = false;
  Descriptor closed_event_;
};

}  // namespace protocol
