#include "protocol/stdio/line_writer.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>

#include <array>
#include <string_view>

namespace protocol {
namespace {

// Most replies then fit in one write. It is also the most that Linux grants by default.
constexpr int pipe_bytes = 1 << 20;

}  // namespace

LineWriter::LineWriter(int output) : output_(output), closed_event_(eventfd(0, EFD_CLOEXEC), "eventfd") {
  struct stat status = {};
  if (fstat(output, &status) != 0) return;
  if (S_ISFIFO(status.st_mode)) fcntl(output, F_SETPIPE_SZ, pipe_bytes);
  // A terminal is left alone, as it shares its flags with the shell.
  if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
    flags_to_restore_ = fcntl(output, F_GETFL);
    fcntl(output, F_SETFL, *flags_to_restore_ | O_NONBLOCK);
  }
}

LineWriter::~LineWriter() {
  if (flags_to_restore_) fcntl(output_, F_SETFL, *flags_to_restore_);
}

bool LineWriter::write(std::string line) {
  line += '\n';
  std::string_view rest = line;
  const std::lock_guard lock(mutex_);
  while (!rest.empty() && !closed_) {
    const ssize_t count = ::write(output_, rest.data(), rest.size());
    if (count >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      wait_for_room();
    } else if (errno != EINTR) {
      close();
    }
  }
  return rest.empty();
}

void LineWriter::close() {
  closed_ = true;
  eventfd_write(closed_event_.get(), 1);
}

void LineWriter::wait_for_room() const {
  std::array<pollfd, 2> watched = {{{.fd = output_, .events = POLLOUT}, {.fd = closed_event_.get(), .events = POLLIN}}};
  poll(watched.data(), watched.size(), -1);
}

}  // namespace protocol
