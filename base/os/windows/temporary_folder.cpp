#include "base/os/temporary_folder.h"

#include <fmt/core.h>

#include <random>

#include "base/os/windows/access_list.h"

namespace os {
namespace {

// A file that is open with no sharing is its own lock.
Descriptor open_alone(const std::filesystem::path& file, DWORD creation) {
  return Descriptor(handle_of(CreateFileW(file.c_str(), GENERIC_READ, 0, nullptr, creation, 0, nullptr)));
}

}  // namespace

void TemporaryFolder::create(std::string pattern, const std::optional<Account>&) {
  AccessList access = AccessList::only_this_user();
  std::random_device random;
  while (true) {
    path_ = pattern.replace(pattern.size() - 6, 6, fmt::format("{:06x}", random() & 0xFFFFFFU));
    if (CreateDirectoryW(path_.c_str(), access.attributes())) break;
    if (GetLastError() != ERROR_ALREADY_EXISTS) throw_last_error(pattern.c_str());
  }
  lock_ = open_alone(path_ / lock_name, CREATE_NEW);
}

bool TemporaryFolder::is_abandoned(const std::filesystem::path& path, const std::optional<Account>&) {
  const bool is_link = (GetFileAttributesW(path.c_str()) & FILE_ATTRIBUTE_REPARSE_POINT) != 0;
  return !is_link && belongs_to_this_user(path) && open_alone(path / lock_name, OPEN_EXISTING).get() != no_handle;
}

std::filesystem::path TemporaryFolder::plain_path() const {
  throw std::runtime_error("set TMP to a folder with a short path and no comma");
}

}  // namespace os
