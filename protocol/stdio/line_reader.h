#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>
#include "base/os/descriptor.h"

namespace protocol {

// Splits a descriptor's bytes into lines, and keeps no more of one than the limit. One thread at a time.
class LineReader {
 public:
  struct Line {
    std::string text;  // Empty when too long. The handler may overwrite it.
    bool too_long = false;
  };
  using Handler = std::function<void(Line&)>;

  LineReader(os::Handle input, std::size_t max_line_bytes);

  // Reads once, and hands over each line that this completes, unless it is blank. False at the end of input.
  bool read(const Handler& handle);

 private:
  void extend_line(std::string_view bytes);
  void end_line(const Handler& handle);

  os::Handle input_;
  std::size_t max_line_bytes_;
  std::vector<char> chunk_;
  Line line_;
};

}  // namespace protocol
