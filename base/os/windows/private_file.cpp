#include "base/os/private_file.h"

#include <thread>

#include "base/os/windows/access_list.h"

namespace os {
namespace {

// This C++ library knows nothing of Windows' links.
std::filesystem::path behind_links(const std::filesystem::path& path) {
  const Descriptor file(handle_of(CreateFileW(path.c_str(), 0, share_all, nullptr, OPEN_EXISTING, 0, nullptr)));
  const bool is_link = (GetFileAttributesW(path.c_str()) & FILE_ATTRIBUTE_REPARSE_POINT) != 0;
  if (file.get() == no_handle || !is_link) return path;
  std::wstring target(UNICODE_STRING_MAX_CHARS, L'\0');
  target.resize(GetFinalPathNameByHandleW(native(file), target.data(), UNICODE_STRING_MAX_CHARS, 0));
  if (target.empty()) throw_last_error(path.string().c_str());
  return target;
}

// Nothing can take the place of a file while a server or a virus scanner reads it.
bool move_over(const std::wstring& draft, const std::filesystem::path& path) {
  constexpr int most_tries = 100;
  for (int tries = 1; !MoveFileExW(draft.c_str(), path.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
       ++tries) {
    if (tries == most_tries) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

}  // namespace

PrivateFile::PrivateFile(const std::filesystem::path& path) : path_(behind_links(absolute(path))) {
  const std::string name = path_.string();
  const std::wstring beside = path_.native() + L".lock";
  lock_ = {handle_of(CreateFileW(beside.c_str(), GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_ALWAYS, 0, nullptr)),
           name.c_str()};
  if (!lock_file(lock_)) throw_last_error(name.c_str());
}

void PrivateFile::replace(std::string_view contents) const {
  const std::string name = path_.string();
  const std::wstring draft = path_.native() + L".new";
  AccessList access = exists(path_) ? AccessList::like(path_) : AccessList::only_this_user();
  DeleteFileW(draft.c_str());  // A crash may have left one, and only a new file takes the access list.
  try {
    {
      const Descriptor file(
          handle_of(CreateFileW(draft.c_str(), GENERIC_WRITE, 0, access.attributes(), CREATE_NEW, 0, nullptr)),
          name.c_str());
      if (!write_whole(file.get(), contents) || !FlushFileBuffers(native(file))) throw_last_error(name.c_str());
    }
    if (!move_over(draft, path_)) throw_last_error(name.c_str());
  } catch (...) {
    DeleteFileW(draft.c_str());
    throw;
  }
}

}  // namespace os
