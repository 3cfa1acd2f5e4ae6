#include "base/os/conventions.h"

namespace os {

const Conventions& conventions() {
  static const Conventions here{
      .home = "~",
#ifdef __APPLE__
      .settings_of_applications = "~/Library/Application Support",
      .password_file = "~/.pgpass",
      .how_to_make_a_file_private = "run chmod 600 on it",
      .how_to_get_postgresql = "run brew install postgresql@17, or install Postgres.app",
      .postgresql_installations = {"/opt/homebrew/opt/postgresql@", "/usr/local/opt/postgresql@",
                                   "/Applications/Postgres.app/Contents/Versions/", "/Library/PostgreSQL/"},
      .locale = "en_US.UTF-8",
#else
      .settings_of_applications = "~/.config",
      .password_file = "~/.pgpass",
      .how_to_make_a_file_private = "run chmod 600 on it",
      .how_to_get_postgresql = "install the package postgresql (on Fedora and RHEL, postgresql-server)",
      .postgresql_installations = {"/usr/lib/postgresql/", "/usr/pgsql-"},
      .locale = "C.UTF-8",
#endif
  };
  return here;
}

}  // namespace os
