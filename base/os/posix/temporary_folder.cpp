#include "base/os/temporary_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace os {
namespace {

Descriptor open_folder(const std::filesystem::path& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

bool belongs_to(uid_t user, const Descriptor& file) {
  struct stat status {};
  return fstat(file.get(), &status) == 0 && status.st_uid == user;
}

}  // namespace

void TemporaryFolder::create(std::string pattern, const std::optional<Account>& owner) {
  if (mkdtemp(pattern.data()) == nullptr) throw_last_error(pattern.c_str());
  path_ = pattern;
  folder_ = open_folder(path_);
  // The file gets its name only once it is locked, so a new folder never looks abandoned. Where locks do not work it
  // never gets it, and the folder is never swept.
  constexpr const char* draft = "in-use.new";
  lock_ = Descriptor(openat(folder_.get(), draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) renameat(folder_.get(), draft, folder_.get(), lock_name);
  if (owner && fchown(folder_.get(), owner->user, owner->group) != 0) {
    const int cause = errno;
    remove(path_);
    throw std::system_error(cause, std::generic_category(), "cannot hand over " + pattern);
  }
}

bool TemporaryFolder::is_abandoned(const std::filesystem::path& path, const std::optional<Account>& owner) {
  const Descriptor folder = open_folder(path);
  if (!belongs_to(owner ? owner->user : geteuid(), folder)) return false;
  const Descriptor lock(openat(folder.get(), lock_name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  return belongs_to(geteuid(), lock) && flock(lock.get(), LOCK_EX | LOCK_NB) == 0;
}

}  // namespace os
