// What `audit` can print, besides the events themselves.
#pragma once

#include "server/cli/commands.h"

namespace cli {

void print_top_statements(const Options& options);
void print_as_query(const Options& options);

}  // namespace cli
