#include <fcntl.h>
#include <unistd.h>

#include "base/os/standard_output.h"

namespace os {
namespace {

Handle reserved = STDOUT_FILENO;

}  // namespace

std::FILE* move_standard_output() {
  reserved = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  std::FILE* file = fdopen(reserved, "w");
  if (file != nullptr) dup2(STDERR_FILENO, STDOUT_FILENO);
  return file;
}

Handle standard_input() { return STDIN_FILENO; }

Handle standard_output() { return reserved; }

}  // namespace os
