// A model is shown only as many of a result's rows as it has room for.
#pragma once

#include <cstddef>
#include <string>

#include "server/service/reply.h"

namespace agent {

// At least one, if there is any.
std::size_t rows_within(const service::Reply& reply, std::size_t bytes);

// The reply's object, with only those rows.
std::string excerpt_of(const service::Reply& reply, std::size_t bytes);

}  // namespace agent
