#include "server/audit/file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <system_error>
#include <thread>

#include "base/os/descriptor.h"

namespace service {
namespace {

using Clock = std::chrono::steady_clock;

[[noreturn]] void fail_with_errno(const std::string& path) {
  throw std::system_error(errno, std::generic_category(), path);
}

// flock cannot time out, and a process that was stopped with the lock must not hang the others.
void lock_before(Clock::time_point deadline, int file, const std::string& path) {
  while (flock(file, LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) fail_with_errno(path);
    if (Clock::now() >= deadline) throw std::runtime_error(path + ": another process keeps it locked");
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

bool ends_in_mid_line(int file, off_t size) {
  char last = '\n';
  return size > 0 && pread(file, &last, 1, size - 1) == 1 && last != '\n';
}

}  // namespace

void AuditFile::write(const std::string& event_json) {
  const Clock::time_point deadline = Clock::now() + longest_wait_;
  const std::lock_guard lock(mutex_);
  // Opened for each event, so that rotation needs no signal.
  const os::Descriptor file(open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600));
  if (file.get() < 0) fail_with_errno(path_);
  // Without the lock, another process's write under way would look like a torn line.
  lock_before(deadline, file.get(), path_);
  struct stat status {};
  if (fstat(file.get(), &status) != 0) fail_with_errno(path_);
  if (!S_ISREG(status.st_mode)) throw std::runtime_error(path_ + ": not a regular file, so events would not be kept");

  const std::string line = (ends_in_mid_line(file.get(), status.st_size) ? "\n" : "") + event_json + '\n';
  const ssize_t written = ::write(file.get(), line.data(), line.size());
  if (written < 0) fail_with_errno(path_);
  if (static_cast<std::size_t>(written) < line.size())
    throw std::runtime_error(path_ + ": no room for the whole event");
}

}  // namespace service
