#include "base/os/append_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>

namespace os {
namespace {

struct stat status_of(const Descriptor& file, const std::string& path) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0) throw_last_error(path.c_str());
  return status;
}

}  // namespace

AppendFile::AppendFile(std::string path)
    : path_(std::move(path)),
      file_(open(path_.c_str(), O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600), path_.c_str()) {}

bool AppendFile::try_lock() {
  if (flock(file_.get(), LOCK_EX | LOCK_NB) == 0) return true;
  if (errno != EWOULDBLOCK) throw_last_error(path_.c_str());
  return false;
}

bool AppendFile::is_regular() const { return S_ISREG(status_of(file_, path_).st_mode); }

std::optional<char> AppendFile::last_byte() const {
  const off_t size = status_of(file_, path_).st_size;
  char last = 0;
  if (size == 0 || pread(file_.get(), &last, 1, size - 1) != 1) return std::nullopt;
  return last;
}

std::size_t AppendFile::append(std::string_view bytes) {
  const ssize_t written = write(file_.get(), bytes.data(), bytes.size());
  if (written < 0) throw_last_error(path_.c_str());
  return static_cast<std::size_t>(written);
}

}  // namespace os
