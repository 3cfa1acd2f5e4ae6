#include "server/cli/process/exit.h"

#include <iostream>

#include "base/log.h"
#include "base/os/this_process.h"
#include "server/cli/process/log.h"
#include "server/database/connection/canceller.h"

namespace cli {
namespace {

bool may_succeed = true;  // The main thread's alone.

}  // namespace

void rule_out_success() { may_succeed = false; }

void exit_now(ExitStatus status) {
  database::wait_for_cancel_requests();
  if (!std::cout.flush()) {
    base::log_error("the output could not be written in full");
    rule_out_success();
  }
  flush_log();
  if (status == fine && !may_succeed) status = failed;
  os::end_process(status);
}

}  // namespace cli
