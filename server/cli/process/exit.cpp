#include "server/cli/process/exit.h"

#include <spdlog/spdlog.h>

#include <cstdlib>
#include <iostream>

#include "server/cli/process/log.h"
#include "server/database/connection/connection.h"

// Null unless LeakSanitizer is linked in. Its own check comes with exit, which _Exit skips.
extern "C" [[gnu::weak]] void __lsan_do_leak_check();

namespace cli {
namespace {

bool may_succeed = true;  // The main thread's alone.

}  // namespace

void rule_out_success() { may_succeed = false; }

void exit_now(ExitStatus status) {
  database::wait_for_cancel_requests();
  if (!std::cout.flush()) {
    spdlog::error("the output could not be written in full");
    rule_out_success();
  }
  flush_log();
  if (status == fine && !may_succeed) status = failed;
  if (__lsan_do_leak_check != nullptr) __lsan_do_leak_check();
  std::_Exit(status);
}

}  // namespace cli
