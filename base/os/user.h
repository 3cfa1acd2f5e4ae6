// Who runs this process, and with which variables.
#pragma once

#include <string>

#include "base/environment.h"

namespace os {

std::string user_name();
base::Environment read_environment();

}  // namespace os
