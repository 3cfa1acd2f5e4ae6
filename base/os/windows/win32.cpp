#include "base/os/windows/win32.h"

#include <system_error>

#include "base/os/wakeup.h"

namespace os {

Descriptor::Descriptor(Handle handle, const char* subject) : handle_(handle) {
  if (handle == no_handle) throw_last_error(subject);
}

Descriptor::~Descriptor() {
  if (handle_ != no_handle) CloseHandle(native(handle_));
}

void throw_last_error(const char* subject) {
  const auto cause = static_cast<int>(GetLastError());
  throw std::system_error(cause, std::system_category(), subject);
}

Wakeup::Wakeup() : event_(handle_of(CreateEventW(nullptr, TRUE, FALSE, nullptr)), "no handle is free") {}

void Wakeup::set() const { SetEvent(native(event_)); }

std::wstring to_utf16(std::string_view utf8) {
  const auto length = static_cast<int>(utf8.size());
  std::wstring text(utf8.size(), L'\0');
  text.resize(static_cast<std::size_t>(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), length, text.data(), length)));
  return text;
}

std::string to_utf8(std::wstring_view utf16) {
  const auto length = static_cast<int>(utf16.size());
  std::string text(3 * utf16.size(), '\0');
  text.resize(static_cast<std::size_t>(
      WideCharToMultiByte(CP_UTF8, 0, utf16.data(), length, text.data(), 3 * length, nullptr, nullptr)));
  return text;
}

bool write_whole(Handle output, std::string_view bytes) {
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    if (!WriteFile(native(output), bytes.data(), static_cast<DWORD>(bytes.size()), &count, nullptr)) return false;
  }
  return true;
}

// Windows enforces a lock on the bytes that it covers, so this one is on a byte that no file reaches.
bool lock_file(const Descriptor& file, DWORD flags) {
  OVERLAPPED place{};
  place.OffsetHigh = 1U << 30;
  return LockFileEx(native(file), LOCKFILE_EXCLUSIVE_LOCK | flags, 0, 1, 0, &place);
}

}  // namespace os
