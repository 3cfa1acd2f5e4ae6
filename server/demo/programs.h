#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/environment.h"
#include "base/os/conventions.h"

namespace demo {

// The folder of initdb and postgres, which most systems keep off PATH: PG_BIN if that is set, else the newest release
// in the usual places, else where pg_config says. Empty if there is none, which leaves PATH.
std::filesystem::path find_programs(
    const base::Environment& environment,
    const std::vector<std::string>& installations = os::conventions().postgresql_installations,
    const std::string& pg_config = "pg_config");

}  // namespace demo
