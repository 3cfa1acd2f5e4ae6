// The service's replies as HTTP responses, for the routes that are not MCP's.
#pragma once

#include "protocol/http/http.h"
#include "server/service/reply.h"

namespace api {

protocol::HttpResponse response_of(const service::Reply& reply);
// With another body than the reply's own object.
protocol::HttpResponse response_of(const service::Reply& reply, std::string body);

// An error object for what never became a call.
protocol::HttpResponse refusal(int status, const std::string& message);

}  // namespace api
