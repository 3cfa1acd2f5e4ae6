#pragma once

#include "server/service/reply.h"

namespace cli {

// The rows on stdout, under a line of names. Warnings, and so any cut, go to stderr, as does an error.
void print_csv(const service::Reply& reply);

}  // namespace cli
