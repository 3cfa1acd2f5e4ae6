#include "base/os/posix/extensions.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#define TCP_KEEPIDLE TCP_KEEPALIVE
#endif

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>

#include "base/os/conventions.h"
#include "base/os/file_watch.h"
#include "base/os/socket.h"
#include "base/os/temporary_folder.h"
#include "base/os/this_process.h"

namespace os {
namespace {

// The limit may be a billion, but the lowest free number is always taken.
int end_of_descriptors() { return static_cast<int>(std::min<std::size_t>(max_open_files(), 1 << 16)); }

[[noreturn]] void watch_over(pid_t child, pid_t parent, int number) {
  for (int descriptor = end_of_descriptors() - 1; descriptor >= 0; --descriptor) close(descriptor);
  // Another user's process, as root's is by now, refuses the probe but is there.
  const auto is_there = [](pid_t process) { return kill(process, 0) == 0 || errno == EPERM; };
  while (getppid() == child && is_there(parent)) poll(nullptr, 0, 100);
  if (getppid() == child) kill(child, number);
  _exit(0);
}

}  // namespace

void close_the_rest_on_exec() {
  for (int descriptor = end_of_descriptors() - 1; descriptor > STDERR_FILENO; --descriptor) {
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  }
}

// A third process watches, for as long as this one lives.
bool signal_when_orphaned(int number) {
  const pid_t child = getpid();
  const pid_t parent = getppid();
  const pid_t watcher = fork();
  if (watcher == 0) watch_over(child, parent, number);
  return watcher > 0;
}

void enlarge_pipe(Handle) {}

// A program that the desktop starts has no locale, and on macOS the demo's PostgreSQL will not start without one.
void adapt_process() {
  if (std::getenv("LANG") == nullptr) setenv("LC_ALL", std::string(conventions().locale).c_str(), /*overwrite=*/0);
}

void release_free_memory() {}

void check_for_leaks() {}

std::filesystem::path program_path() {
#ifdef __APPLE__
  std::array<char, PATH_MAX> path{};
  std::uint32_t size = path.size();
  _NSGetExecutablePath(path.data(), &size);
  return std::filesystem::canonical(path.data());
#else
  return std::filesystem::read_symlink("/proc/self/exe");
#endif
}

std::filesystem::path TemporaryFolder::plain_path() const {
  throw std::runtime_error("set TMPDIR to a folder with a short path and no comma");
}

void detect_dead_link(Handle socket) {
  const auto set = [&](int level, int option, int value) { setsockopt(socket, level, option, &value, sizeof value); };
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  set(IPPROTO_TCP, TCP_KEEPIDLE, 1);
  set(IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set(IPPROTO_TCP, TCP_KEEPCNT, 4);
}

// Nothing tells who has a file open, so the quiet time alone decides.
void FileWatch::follow_writer() {}

}  // namespace os
