// Windows' headers, and what the files of this folder share.
#pragma once

#include <winsock2.h>
// In this order.
#include <windows.h>

#include <memory>
#include <string>
#include <string_view>

#include "base/os/descriptor.h"

namespace os {

inline HANDLE native(Handle handle) { return LongToHandle(handle); }
inline HANDLE native(const Descriptor& owned) { return native(owned.get()); }

// Calls fail with either null or INVALID_HANDLE_VALUE.
inline Handle handle_of(HANDLE handle) { return handle == nullptr ? no_handle : HandleToLong(handle); }

// What a call has allocated for its caller.
struct FreeLocal {
  void operator()(void* memory) const { LocalFree(memory); }
};
template <class Type>
using Local = std::unique_ptr<Type, FreeLocal>;

constexpr DWORD share_all = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

std::wstring to_utf16(std::string_view utf8);
std::string to_utf8(std::wstring_view utf16);

// False on a failure, which GetLastError names.
bool write_whole(Handle output, std::string_view bytes);

// Takes a lock that hinders no reader or writer, until the file is closed.
bool lock_file(const Descriptor& file, DWORD flags = 0);

}  // namespace os
