#include "base/os/append_file.h"

#include "base/os/windows/access_list.h"

namespace os {

// Without the right to write anywhere else, each write goes to the end.
AppendFile::AppendFile(std::string path)
    : path_(std::move(path)),
      file_(handle_of(CreateFileW(to_utf16(path_).c_str(), GENERIC_READ | FILE_APPEND_DATA, share_all,
                                  AccessList::only_this_user().attributes(), OPEN_ALWAYS, FILE_ATTRIBUTE_NORMAL,
                                  nullptr)),
            path_.c_str()) {}

bool AppendFile::try_lock() {
  if (!is_regular() || lock_file(file_, LOCKFILE_FAIL_IMMEDIATELY)) return true;  // A device has no locks.
  if (GetLastError() != ERROR_LOCK_VIOLATION) throw_last_error(path_.c_str());
  return false;
}

bool AppendFile::is_regular() const { return GetFileType(native(file_)) == FILE_TYPE_DISK; }

std::optional<char> AppendFile::last_byte() const {
  char last = 0;
  DWORD count = 0;
  if (!SetFilePointerEx(native(file_), {.QuadPart = -1}, nullptr, FILE_END)) return std::nullopt;
  if (!ReadFile(native(file_), &last, 1, &count, nullptr) || count != 1) return std::nullopt;
  return last;
}

std::size_t AppendFile::append(std::string_view bytes) {
  if (!write_whole(file_.get(), bytes)) throw_last_error(path_.c_str());
  return bytes.size();
}

}  // namespace os
