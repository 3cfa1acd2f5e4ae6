#pragma once

#include <string>

#include "server/database/connection/connection.h"

namespace admin {

// A commented `allow` section with what questions need of the installed extensions; empty if none is known.
std::string allow_section(database::Connection& connection);

}  // namespace admin
