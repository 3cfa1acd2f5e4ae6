#pragma once

#include "protocol/http/http.h"
#include "protocol/http/http_sessions.h"
#include "protocol/mcp/features.h"

namespace protocol {

// MCP's endpoint over HTTP, in both eras. It knows nothing of tokens. Safe for several threads.
class StreamableHttp {
 public:
  struct Client {
    std::string user;  // Equal for the requests of one user, and for no other.
    Features& features;
    bool queue_is_full = false;
  };

  std::optional<HttpResponse> handle(HttpRequest& request, const Client& client);

  // For when no more requests will come.
  void end_elicitations() { sessions_.end_elicitations(); }

 private:
  std::optional<HttpResponse> handle_legacy(HttpRequest& request, Exchange exchange, const Client& client);

  HttpSessions sessions_{{}};
};

}  // namespace protocol
