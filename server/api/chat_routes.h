#pragma once

#include "policy/catalog/catalog.h"
#include "server/api/http_api.h"

namespace api {

// POST /api/chat, and the chat page with the routes that only it uses.
void add_chat_routes(HttpApi& api, const policy::HttpSettings& settings);

}  // namespace api
