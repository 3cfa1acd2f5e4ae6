#include "base/os/stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <array>
#include <cerrno>

#include "base/os/posix/extensions.h"

namespace os {

std::optional<std::size_t> read_some(Handle input, std::span<char> buffer) {
  const ssize_t count = read(input, buffer.data(), buffer.size());
  if (count >= 0) return static_cast<std::size_t>(count);
  if (errno == EINTR || errno == EAGAIN) return std::nullopt;
  return 0;
}

void write_to_standard_error(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(STDERR_FILENO, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      pollfd output{STDERR_FILENO, POLLOUT, 0};
      poll(&output, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

Output::Output(Handle output) : output_(output) {
  struct stat status = {};
  if (fstat(output, &status) != 0) return;
  if (S_ISFIFO(status.st_mode)) enlarge_pipe(output);
  // A terminal is left alone, as it shares its flags with the shell.
  if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
    flags_to_restore_ = fcntl(output, F_GETFL);
    fcntl(output, F_SETFL, *flags_to_restore_ | O_NONBLOCK);
  }
}

Output::~Output() {
  if (flags_to_restore_) fcntl(output_, F_SETFL, *flags_to_restore_);
}

bool Output::write(std::string_view bytes) {
  while (!bytes.empty() && !is_closed_) {
    const ssize_t count = ::write(output_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      wait_for_room();
    } else if (errno != EINTR) {
      close();
    }
  }
  return bytes.empty();
}

void Output::close() {
  is_closed_ = true;
  closed_.set();
}

void Output::wait_for_room() const {
  std::array<pollfd, 2> watched{{{output_, POLLOUT, 0}, {closed_.handle(), POLLIN, 0}}};
  poll(watched.data(), watched.size(), -1);
}

}  // namespace os
