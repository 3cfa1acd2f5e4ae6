#include "base/os/terminal.h"

#include <poll.h>
#include <unistd.h>

namespace os {

std::optional<std::filesystem::path> input_terminal() {
  const char* name = ttyname(STDIN_FILENO);
  if (name == nullptr) return std::nullopt;
  return name;
}

bool standard_output_is_a_terminal() { return isatty(STDOUT_FILENO) != 0; }

bool standard_error_is_a_terminal() { return isatty(STDERR_FILENO) != 0; }

bool await_typed_line(std::chrono::milliseconds longest) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, static_cast<int>(longest.count())) > 0;
}

}  // namespace os
