#include "base/os/private_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

namespace os {
namespace {

// weakly_canonical alone stops at a link to a file that is not there yet.
std::filesystem::path behind_links(const std::filesystem::path& path) {
  const std::filesystem::path known = weakly_canonical(path);
  return is_symlink(known) ? behind_links(known.parent_path() / read_symlink(known)) : known;
}

void write_whole(const Descriptor& file, std::string_view bytes, const char* subject) {
  while (!bytes.empty()) {
    const ssize_t written = write(file.get(), bytes.data(), bytes.size());
    if (written < 0) throw_last_error(subject);
    bytes.remove_prefix(static_cast<std::size_t>(written));
  }
  if (fsync(file.get()) != 0) throw_last_error(subject);
}

}  // namespace

PrivateFile::PrivateFile(const std::filesystem::path& path)
    : path_(behind_links(absolute(path))),
      lock_(open(path_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), path_.c_str()) {
  if (flock(lock_.get(), LOCK_EX) != 0) throw_last_error(path_.c_str());
}

void PrivateFile::replace(std::string_view contents) const {
  const char* path = path_.c_str();
  struct stat like {};
  if (stat(path, &like) != 0 && fstat(lock_.get(), &like) != 0) throw_last_error(path);
  std::string draft = path_.string() + ".XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC), path);  // With mode 0600.
  try {
    if (geteuid() == 0 && fchown(file.get(), like.st_uid, like.st_gid) != 0) throw_last_error(path);
    write_whole(file, contents, path);
    if (rename(draft.c_str(), path) != 0) throw_last_error(path);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
  if (fsync(lock_.get()) != 0) throw_last_error(path);
}

bool anyone_can_write(const std::filesystem::path& file) {
  return (status(file).permissions() & std::filesystem::perms::others_write) != std::filesystem::perms::none;
}

}  // namespace os
