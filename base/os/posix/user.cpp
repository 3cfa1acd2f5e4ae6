#include "base/os/user.h"

#include <pwd.h>
#include <unistd.h>

#ifdef __APPLE__
extern char** environ;
#endif

namespace os {

std::string user_name() {
  const passwd* user = getpwuid(geteuid());
  return user != nullptr ? user->pw_name : std::to_string(geteuid());
}

base::Environment read_environment() {
  base::Environment::Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return base::Environment(std::move(variables));
}

}  // namespace os
