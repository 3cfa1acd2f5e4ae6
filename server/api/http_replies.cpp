#include "server/api/http_replies.h"

#include "server/service/results.h"

namespace api {
namespace {

using base::Code;

int status_of(Code code) {
  switch (code) {
    case Code::permission_denied:
    case Code::tenant_required:
      return 403;
    case Code::input_too_large:
      return 413;
    case Code::internal:
      return 500;
    case Code::busy:
    case Code::cancelled:
    case Code::unsafe_setup:
    case Code::database_unavailable:
    case Code::audit_unavailable:
    case Code::model_unavailable:
      return 503;
    case Code::timeout:
      return 504;
    default:
      return 400;
  }
}

Code code_of(int status) {
  if (status == 401 || status == 403) return Code::permission_denied;
  if (status == 413 || status == 431) return Code::input_too_large;
  if (status == 503) return Code::busy;
  return status < 500 ? Code::invalid_argument : Code::internal;
}

}  // namespace

protocol::HttpResponse response_of(const service::Reply& reply) { return response_of(reply, reply.json()); }

protocol::HttpResponse response_of(const service::Reply& reply, std::string body) {
  protocol::HttpResponse response{reply.error() ? status_of(*reply.error()) : 200, std::move(body)};
  if (reply.error() != Code::busy) return response;
  const std::optional<std::chrono::seconds> wait = reply.refusal()->retry_after;
  if (wait) response.status = 429;
  response.headers.emplace_back("Retry-After", std::to_string(wait ? wait->count() : 1));
  return response;
}

protocol::HttpResponse refusal(int status, const std::string& message) {
  return {status, service::error_result({code_of(status), message})};
}

}  // namespace api
