#include "base/os/account.h"

#include <pwd.h>
#include <unistd.h>

namespace os {

bool is_root() { return geteuid() == 0; }

std::optional<Account> account_named(const char* name) {
  const passwd* entry = getpwnam(name);
  if (entry == nullptr) return std::nullopt;
  return Account{entry->pw_uid, entry->pw_gid};
}

}  // namespace os
