#pragma once

#include "server/api/http_api.h"

namespace api {

// The chat page's files, and what it needs to sign in: GET /page/settings.json and POST /api/account.
void add_page_routes(HttpApi& api, const Gate& gate, const settings::Http& settings);

}  // namespace api
