#include "base/os/this_process.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>
#include <csignal>
#include <cstdlib>
#include "base/os/standard_output.h"

// Null unless LeakSanitizer is linked in. Its own check comes with exit, which _Exit skips.
extern "C" [[gnu::weak]] void __lsan_do_leak_check();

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

// Left to itself, glibc's malloc lets each thread keep the largest blocks that it ever freed.
void return_large_blocks() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  mallopt(M_TRIM_THRESHOLD, 1 << 20);
#endif
}

}  // namespace

bool prepare_process() {
  if (!fill_closed_standard_descriptors()) return false;
  reserve_standard_output();
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // Raised by a write past `ulimit -f`.
  return_large_blocks();
  return true;
}

void end_process(int status) {
  if (__lsan_do_leak_check != nullptr) __lsan_do_leak_check();
  std::_Exit(status);
}

std::filesystem::path program_path() { return std::filesystem::read_symlink("/proc/self/exe"); }

std::size_t max_open_files() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur;
}

void unset_variable(const char* name) { unsetenv(name); }

}  // namespace os
