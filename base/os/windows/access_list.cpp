#include "base/os/windows/access_list.h"

#include <aclapi.h>
#include <sddl.h>

#include <algorithm>
#include <array>

#include "base/os/private_file.h"

namespace os {
namespace {

std::wstring text_of(PSID account) {
  wchar_t* text = nullptr;
  if (!ConvertSidToStringSidW(account, &text)) throw_last_error("cannot name an account");
  return Local<wchar_t>(text).get();
}

std::wstring this_user() {
  HANDLE opened = nullptr;
  OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened);
  const Descriptor token(handle_of(opened), "cannot tell which user this is");
  struct {
    TOKEN_USER user;
    std::array<BYTE, SECURITY_MAX_SID_SIZE> room;
  } answer{};
  DWORD size = 0;
  if (!GetTokenInformation(native(token), TokenUser, &answer, sizeof answer, &size)) {
    throw_last_error("cannot tell which user this is");
  }
  return text_of(answer.user.User.Sid);
}

Local<void> descriptor_of(const std::filesystem::path& file, PACL* list) {
  void* descriptor = nullptr;
  SetLastError(GetNamedSecurityInfoW(file.c_str(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, nullptr, nullptr, list,
                                     nullptr, &descriptor));
  if (descriptor == nullptr) throw_last_error("cannot read who may use the file");
  return Local<void>(descriptor);
}

bool lets_anyone_write(ACCESS_ALLOWED_ACE& entry) {
  constexpr ACCESS_MASK writing =
      FILE_WRITE_DATA | FILE_APPEND_DATA | WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
  constexpr std::array anyone{WinWorldSid, WinAuthenticatedUserSid, WinBuiltinUsersSid, WinInteractiveSid};
  return entry.Header.AceType == ACCESS_ALLOWED_ACE_TYPE && (entry.Mask & writing) != 0 &&
         std::ranges::any_of(anyone, [&](WELL_KNOWN_SID_TYPE group) { return IsWellKnownSid(&entry.SidStart, group); });
}

}  // namespace

AccessList AccessList::only_this_user() {
  const std::wstring user = this_user();
  const std::wstring rules = L"O:" + user + L"D:P(A;OICI;FA;;;" + user + L")(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)";
  void* descriptor = nullptr;
  if (!ConvertStringSecurityDescriptorToSecurityDescriptorW(rules.c_str(), SDDL_REVISION_1, &descriptor, nullptr)) {
    throw_last_error("cannot make an access list");
  }
  return AccessList(descriptor);
}

AccessList AccessList::like(const std::filesystem::path& file) {
  return AccessList(descriptor_of(file, nullptr).release());
}

bool belongs_to_this_user(const std::filesystem::path& path) {
  PSID owner = nullptr;
  void* descriptor = nullptr;
  GetNamedSecurityInfoW(path.c_str(), SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION, &owner, nullptr, nullptr, nullptr,
                        &descriptor);
  const Local<void> held(descriptor);
  return owner != nullptr && text_of(owner) == this_user();
}

bool anyone_can_write(const std::filesystem::path& file) {
  PACL list = nullptr;
  const Local<void> held = descriptor_of(file, &list);
  if (list == nullptr) return true;  // As on FAT.
  void* entry = nullptr;
  for (DWORD i = 0; i < list->AceCount && GetAce(list, i, &entry); ++i) {
    if (lets_anyone_write(*static_cast<ACCESS_ALLOWED_ACE*>(entry))) return true;
  }
  return false;
}

}  // namespace os
