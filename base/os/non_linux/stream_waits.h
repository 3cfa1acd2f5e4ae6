// What each system gives to the StdioEvents of this folder.
#pragma once

#include "base/os/wakeup.h"

namespace os {

// Returns when there is something to read or `wakeup` is set. Where the system cannot wait for that, it returns at once
// and the read waits, which `interrupt_read` ends.
void await_input(Handle input, const Wakeup& wakeup);
void interrupt_read(Handle input);

// False once `wakeup` is set, or if the system cannot tell.
bool await_closed_output(Handle output, const Wakeup& wakeup);

}  // namespace os
