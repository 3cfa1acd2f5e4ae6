#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace os {

// Where this system keeps things, and what its users are told to type. Paths are written with forward slashes.
struct Conventions {
  // These three are for a person to read, so the home folder is not spelled out.
  std::string_view home;
  std::string_view settings_of_applications;
  std::string_view password_file;

  std::string_view how_to_make_a_file_private;
  std::string_view how_to_get_postgresql;

  // Each is followed by the number of a release, and then by /bin.
  std::vector<std::string> postgresql_installations;
  std::string_view program_suffix;
  // One that is always there, and that PostgreSQL accepts with UTF-8.
  std::string_view locale;
};

const Conventions& conventions();

}  // namespace os
