#include "base/os/descriptor.h"

#include <unistd.h>
#include <cerrno>
#include <system_error>

namespace os {

Descriptor::Descriptor(Handle handle, const char* subject) : handle_(handle) {
  if (handle < 0) throw_last_error(subject);
}

Descriptor::~Descriptor() {
  if (handle_ >= 0) close(handle_);
}

void throw_last_error(const char* subject) { throw std::system_error(errno, std::generic_category(), subject); }

}  // namespace os
