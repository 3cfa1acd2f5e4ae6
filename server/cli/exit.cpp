#include "server/cli/exit.h"

#include <cstdlib>
#include <iostream>

#include "server/cli/log.h"
#include "server/database/connection.h"

namespace cli {

void exit_now(ExitStatus status) {
  database::wait_for_cancel_requests();
  flush_log();
  std::_Exit(std::cout.flush() || status != fine ? status : failed);
}

}  // namespace cli
