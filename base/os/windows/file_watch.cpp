#include "base/os/file_watch.h"

#include "base/os/windows/win32.h"

namespace os {

FileWatch::Stamp FileWatch::stamp() const {
  const Descriptor file(
      handle_of(CreateFileW(path_.c_str(), FILE_READ_ATTRIBUTES, share_all, nullptr, OPEN_EXISTING, 0, nullptr)));
  BY_HANDLE_FILE_INFORMATION identity{};
  FILE_BASIC_INFO times{};
  if (!GetFileInformationByHandle(native(file), &identity) ||
      !GetFileInformationByHandleEx(native(file), FileBasicInfo, &times, sizeof times)) {
    return {};
  }
  const auto whole = [](DWORD high, DWORD low) { return static_cast<std::int64_t>(std::uint64_t{high} << 32U | low); };
  return {identity.dwVolumeSerialNumber, whole(identity.nFileIndexHigh, identity.nFileIndexLow),
          whole(identity.nFileSizeHigh, identity.nFileSizeLow), times.ChangeTime.QuadPart,
          times.LastWriteTime.QuadPart};
}

// Asking shuts out a new writer for a moment, so it is done only when the answer matters.
void FileWatch::follow_writer() {
  has_writer_ = false;
  if (latest_ == marked_) return;
  const Descriptor file(handle_of(CreateFileW(path_.c_str(), GENERIC_READ, share_all & ~DWORD{FILE_SHARE_WRITE},
                                              nullptr, OPEN_EXISTING, 0, nullptr)));
  has_writer_ = file.get() == no_handle && GetLastError() == ERROR_SHARING_VIOLATION;
}

}  // namespace os
