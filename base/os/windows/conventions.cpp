#include "base/os/conventions.h"

#include "base/os/user.h"

namespace os {

const Conventions& conventions() {
  static const Conventions here{
      .home = "%USERPROFILE%",
      .settings_of_applications = "%APPDATA%",
      .password_file = "%APPDATA%/postgresql/pgpass.conf",
      .how_to_make_a_file_private = "run icacls FILE /inheritance:r /grant:r \"%USERNAME%\":F",
      .how_to_get_postgresql = "run winget install PostgreSQL.PostgreSQL.17",
      .postgresql_installations = {read_environment()["PROGRAMFILES"] + "/PostgreSQL/"},
      .program_suffix = ".exe",
      .locale = "C",
  };
  return here;
}

}  // namespace os
