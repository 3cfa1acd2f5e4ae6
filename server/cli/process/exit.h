#pragma once

#include "server/cli/commands.h"

namespace cli {

// From now on, the process cannot end with 0.
void rule_out_success();

// Ends the process without waiting for threads that a silent server or client may hold for ever.
[[noreturn]] void exit_now(ExitStatus status);

}  // namespace cli
