#pragma once

#include "server/api/http_api.h"
#include "server/settings/settings.h"

namespace api {

// POST /api/chat, and the chat page with the routes that only it uses.
void add_chat_routes(HttpApi& api, const settings::Http& settings);

}  // namespace api
