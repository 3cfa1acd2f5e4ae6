#include "base/os/terminal.h"

#include <sys/select.h>
#include <unistd.h>

namespace os {

std::optional<std::filesystem::path> input_terminal() {
  const char* name = ttyname(STDIN_FILENO);
  if (name == nullptr) return std::nullopt;
  return name;
}

bool standard_output_is_a_terminal() { return isatty(STDOUT_FILENO) != 0; }

bool standard_error_is_a_terminal() { return isatty(STDERR_FILENO) != 0; }

// On macOS, poll does not take a terminal.
bool await_typed_line(std::chrono::milliseconds longest) {
  fd_set input;
  FD_ZERO(&input);
  FD_SET(STDIN_FILENO, &input);
  timeval wait{longest.count() / 1000, static_cast<suseconds_t>(longest.count() % 1000 * 1000)};
  return select(STDIN_FILENO + 1, &input, nullptr, nullptr, &wait) > 0;
}

}  // namespace os
