// What POSIX has no call for. linux/ has Linux's way, and plain_posix/ makes do without.
#pragma once

#include "base/os/descriptor.h"

namespace os {

// These two run between fork and exec, so they make system calls only.
// Libraries open sockets that exec would keep, and so may whoever started us. They are marked and not closed, since one
// of them reports a failure of exec.
void close_the_rest_on_exec();
bool signal_when_orphaned(int number);

void enlarge_pipe(Handle pipe);

// At the two ends of the process.
void adapt_process();
void check_for_leaks();

}  // namespace os
