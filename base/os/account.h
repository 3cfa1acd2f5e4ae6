#pragma once

#include <cstdint>
#include <optional>

namespace os {

// A user of this machine, as whom root may run a program.
struct Account {
  std::uint32_t user;
  std::uint32_t group;
};

bool is_root();

std::optional<Account> account_named(const char* name);

}  // namespace os
