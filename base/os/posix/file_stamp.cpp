#include <sys/stat.h>

#include "base/os/file_watch.h"

namespace os {

FileWatch::Stamp FileWatch::stamp() const {
  struct stat status = {};
  if (stat(path_.c_str(), &status) != 0) return {};
#ifdef __APPLE__
  const timespec changed = status.st_ctimespec;
#else
  const timespec changed = status.st_ctim;
#endif
  return {static_cast<std::int64_t>(status.st_dev), static_cast<std::int64_t>(status.st_ino), status.st_size,
          changed.tv_sec, changed.tv_nsec};
}

}  // namespace os
