// DIFFERENTIAL_SEED and DIFFERENTIAL_COUNT choose another or a longer run of a test on generated input.
#pragma once

#include <string>

#include "base/os/user.h"

namespace test {

inline unsigned long number_in_environment(const char* variable, unsigned long otherwise) {
  const std::string value = os::read_environment()[variable];
  return value.empty() ? otherwise : std::stoul(value);
}

inline unsigned seed_of_run() { return static_cast<unsigned>(number_in_environment("DIFFERENTIAL_SEED", 1)); }
inline unsigned long size_of_run(unsigned long usual) { return number_in_environment("DIFFERENTIAL_COUNT", usual); }
inline bool is_chosen_run() { return size_of_run(0) > 0; }

}  // namespace test
