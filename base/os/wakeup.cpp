#include "base/os/wakeup.h"

#include <sys/eventfd.h>

namespace os {

Wakeup::Wakeup() : event_(eventfd(0, EFD_CLOEXEC), "no descriptor is free") {}

void Wakeup::set() const { eventfd_write(event_.get(), 1); }

}  // namespace os
