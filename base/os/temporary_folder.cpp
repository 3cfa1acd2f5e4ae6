#include "base/os/temporary_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <unistd.h>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <thread>

namespace os {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "mcp-readonly-sql-";
constexpr std::string_view random_part = "XXXXXX";
// Marks a folder as one of these, and is locked for as long as its process lives.
constexpr const char* lock_name = "in-use.lock";

Descriptor open_folder(const fs::path& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

// The file gets its name only once it is locked, so a new folder never looks abandoned. Where locks do not work it
// never gets it, and the folder is never swept.
Descriptor mark_in_use(const Descriptor& folder) {
  constexpr const char* draft = "in-use.new";
  Descriptor lock(openat(folder.get(), draft, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) renameat(folder.get(), draft, folder.get(), lock_name);
  return lock;
}

// The lock goes last, so that a removal that is cut short is taken up again.
bool try_to_remove(const fs::path& path) {
  std::error_code error;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (entry->path().filename() != lock_name) fs::remove_all(entry->path(), error);
    if (error) return false;
  }
  fs::remove_all(path, error);
  return !error;
}

// A program that has just been orphaned there may still be writing and deleting files as it ends.
void remove_folder(const fs::path& path) {
  constexpr int most_tries = 10;
  for (int tries = 1; !try_to_remove(path) && tries < most_tries; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

bool belongs_to(uid_t user, const Descriptor& file) {
  struct stat status {};
  return fstat(file.get(), &status) == 0 && status.st_uid == user;
}

void remove_if_abandoned(const fs::path& path, uid_t owner) {
  const Descriptor folder = open_folder(path);
  if (!belongs_to(owner, folder)) return;
  const Descriptor lock(openat(folder.get(), lock_name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (belongs_to(geteuid(), lock) && flock(lock.get(), LOCK_EX | LOCK_NB) == 0) remove_folder(path);
}

void sweep(const fs::path& parent, uid_t owner) {
  std::error_code error;
  for (fs::directory_iterator entry(parent, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with(prefix) && name.size() == prefix.size() + random_part.size()) {
      remove_if_abandoned(entry->path(), owner);
    }
  }
}

fs::path make_folder_in(const fs::path& parent) {
  std::string path = parent / std::string(prefix).append(random_part);
  if (mkdtemp(path.data()) == nullptr) throw std::system_error(errno, std::generic_category(), path);
  return path;
}

}  // namespace

TemporaryFolder::TemporaryFolder(const std::optional<Account>& owner) {
  const fs::path parent = fs::absolute(fs::temp_directory_path());
  sweep(parent, owner ? owner->user : geteuid());
  path_ = make_folder_in(parent);
  folder_ = open_folder(path_);
  lock_ = mark_in_use(folder_);
  if (owner && fchown(folder_.get(), owner->user, owner->group) != 0) {
    const int cause = errno;
    remove_folder(path_);
    throw std::system_error(cause, std::generic_category(), "cannot hand over " + path_.string());
  }
}

TemporaryFolder::~TemporaryFolder() { remove_folder(path_); }

fs::path TemporaryFolder::plain_path() const { return "/proc/self/fd/" + std::to_string(folder_.get()); }

}  // namespace os
