#pragma once

#include <cstdint>

#include "protocol/http/http.h"

namespace protocol {

struct HttpOptions {
  std::string host;
  std::uint16_t port = 0;
  std::size_t workers = 16;
  std::size_t max_connections = 2048;
  std::uint32_t max_header_bytes = 32 << 10;
  std::size_t max_body_bytes = 1 << 20;
  std::size_t max_bytes_of_strangers = 16 << 20;  // Their unfinished requests and untaken responses, together.
  std::chrono::seconds request_timeout{10};       // From a request's first byte, or from its screening, to its last.
  std::chrono::seconds response_timeout{30};
  std::chrono::seconds idle_timeout{75};
  std::chrono::seconds drain_timeout{25};
  // The response to a request that never reaches the routes.
  std::function<HttpResponse(int status, const std::string& reason)> refusal;
};

// One thread reads and writes every connection, so an idle or slow one holds no worker.
class HttpServer {
 public:
  // Listens. Throws std::exception.
  explicit HttpServer(HttpOptions options);
  ~HttpServer();

  std::uint16_t port() const;

  // When stopped, it takes no new request, answers those in flight, and returns.
  void run(HttpRoutes& routes, const std::stop_token& stop);

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace protocol
