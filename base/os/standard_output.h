#pragma once

#include <cstdio>

#include "base/os/descriptor.h"

namespace os {

// Keeps standard output for results and MCP's messages, through std::cout and the descriptor below. What a library
// prints, as libpg_query does on a fatal error, goes to stderr from here on.
void reserve_standard_output();

// The system's part in that. Returns the stream that now leads to standard output, or null.
std::FILE* move_standard_output();

Handle standard_input();
Handle standard_output();

}  // namespace os
