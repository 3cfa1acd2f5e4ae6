#include "base/os/temporary_folder.h"

#include <system_error>
#include <thread>

namespace os {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = "mcp-readonly-sql-";
constexpr std::string_view random_part = "XXXXXX";

bool try_to_remove(const fs::path& path, const char* last) {
  std::error_code error;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator(); entry.increment(error)) {
    if (entry->path().filename() != last) fs::remove_all(entry->path(), error);
    if (error) return false;
  }
  fs::remove_all(path, error);
  return !error;
}

bool has_our_name(const fs::path& path) {
  const fs::path::string_type name = path.filename().native();
  return name.size() == prefix.size() + random_part.size() && std::equal(prefix.begin(), prefix.end(), name.begin());
}

}  // namespace

TemporaryFolder::TemporaryFolder(const std::optional<Account>& owner) {
  const fs::path parent = fs::absolute(fs::temp_directory_path());
  std::error_code error;
  for (fs::directory_iterator entry(parent, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (has_our_name(entry->path()) && is_abandoned(entry->path(), owner)) remove(entry->path());
  }
  create((parent / std::string(prefix).append(random_part)).string(), owner);
}

TemporaryFolder::~TemporaryFolder() {
  lock_ = Descriptor();  // Windows removes no file that is open.
  remove(path_);
}

// A program that has just been orphaned there may still be writing and deleting files as it ends. The lock goes last,
// so that a removal that is cut short is taken up again.
void TemporaryFolder::remove(const fs::path& path) {
  constexpr int most_tries = 10;
  for (int tries = 1; !try_to_remove(path, lock_name) && tries < most_tries; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
}

}  // namespace os
