#include "base/os/this_process.h"
#include "base/os/posix/extensions.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>
#include <csignal>
#include <cstdlib>
#include "base/os/standard_output.h"

namespace os {
namespace {

// Otherwise the next socket or file would take a closed one's number, and be read as input or written to as the log.
// The stand-in for standard output refuses writes, so that a result that is lost is a failure.
bool fill_closed_standard_descriptors() {
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(descriptor, F_GETFD) >= 0) continue;
    if (open("/dev/null", descriptor == STDERR_FILENO ? O_WRONLY : O_RDONLY) != descriptor) return false;
  }
  return true;
}

}  // namespace

bool prepare_process() {
  if (!fill_closed_standard_descriptors()) return false;
  reserve_standard_output();
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // Raised by a write past `ulimit -f`.
  adapt_process();
  return true;
}

void end_process(int status) {
  check_for_leaks();  // A sanitizer's own check comes with exit, which _Exit skips.
  std::_Exit(status);
}

std::size_t max_open_files() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur;
}

void unset_variable(const char* name) { unsetenv(name); }

}  // namespace os
