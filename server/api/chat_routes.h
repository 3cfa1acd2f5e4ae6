#pragma once

#include "server/api/http_api.h"

namespace api {

// POST /api/chat and POST /api/views.
void add_chat_routes(HttpApi& api);

}  // namespace api
