#pragma once

#include "server/service/call.h"

namespace cli {

// The person at the terminal that is standard input. Without one there is nobody to ask: a pipe cannot approve.
service::Person person_at_terminal(const std::stop_token& stop);

}  // namespace cli
