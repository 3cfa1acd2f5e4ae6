#pragma once

#include "server/service/reply.h"

namespace cli {

// For a person: a result as tables and warnings on stdout, or an error on stderr.
void print_reply(const service::Reply& reply);
void print_error(const base::Error& error);

}  // namespace cli
