#include "base/os/user.h"

#include "base/os/account.h"
#include "base/os/windows/win32.h"
// After Windows' own.
#include <lmcons.h>

#include <array>

namespace os {

bool is_root() { return false; }

std::optional<Account> account_named(const char*) { return std::nullopt; }

std::string user_name() {
  std::array<wchar_t, UNLEN + 1> name{};
  DWORD size = name.size();
  return GetUserNameW(name.data(), &size) ? to_utf8(name.data()) : "unknown";
}

// Windows ignores the case of a name, so each is also there in capitals.
base::Environment read_environment() {
  base::Environment::Variables variables;
  const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> all(GetEnvironmentStringsW(),
                                                                         FreeEnvironmentStringsW);
  for (std::wstring_view entry = all.get(); !entry.empty(); entry = entry.data() + entry.size() + 1) {
    const std::size_t equals = entry.find(L'=', 1);
    if (equals == std::wstring_view::npos) continue;
    std::wstring name(entry.substr(0, equals));
    const std::string value = to_utf8(entry.substr(equals + 1));
    variables.emplace(to_utf8(name), value);
    variables.emplace(to_utf8(CharUpperW(name.data())), value);
  }
  if (variables.contains("USERPROFILE")) variables.emplace("HOME", variables["USERPROFILE"]);
  return base::Environment(std::move(variables));
}

}  // namespace os
