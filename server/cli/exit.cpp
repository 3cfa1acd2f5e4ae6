#include "server/cli/exit.h"

#include <cstdlib>
#include <iostream>

#include "server/cli/log.h"
#include "server/database/connection.h"

// Null unless LeakSanitizer is linked in. Its own check comes with exit, which _Exit skips.
extern "C" [[gnu::weak]] void __lsan_do_leak_check();

namespace cli {

void exit_now(ExitStatus status) {
  database::wait_for_cancel_requests();
  flush_log();
  if (!std::cout.flush() && status == fine) status = failed;
  if (__lsan_do_leak_check != nullptr) __lsan_do_leak_check();
  std::_Exit(status);
}

}  // namespace cli
