#pragma once

#include <cstddef>
#include <stop_token>

#include "base/os/descriptor.h"
#include "protocol/mcp/features.h"

namespace protocol {

struct StdioOptions {
  os::Handle input = 0;
  os::Handle output = 1;
  std::size_t workers = 8;
  std::size_t max_queued_calls = 256;
  std::size_t max_line_bytes = 4 << 20;
};

// Serves one client, a message on each line. At the end of input it answers what is in flight and returns. When `stop`
// is requested or the output is closed, it cancels what is in flight and returns.
void serve_stdio(Features& features, const StdioOptions& options, const std::stop_token& stop);

}  // namespace protocol
