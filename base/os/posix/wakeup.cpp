#include "base/os/wakeup.h"

#include <unistd.h>

#include "base/os/posix/pipe.h"

namespace os {

Wakeup::Wakeup() {
  Pipe ends = make_notice_pipe();
  event_ = std::move(ends.reader);
  setter_ = std::move(ends.writer);
}

void Wakeup::set() const { [[maybe_unused]] const ssize_t unless_full = write(setter_.get(), "!", 1); }

}  // namespace os
