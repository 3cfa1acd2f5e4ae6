// HTTP's messages, as handlers see them.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace protocol {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string content_type = "application/json";
  HttpHeaders headers;
};

// A response of server-sent events, in place of an ordinary one. Safe for several threads, and never blocks.
class EventStream {
 public:
  virtual ~EventStream() = default;

  // The first of these starts the response.
  virtual void send(std::string json) = 0;
  virtual void end() = 0;
  // Leaves it open after the handler has returned, with no thread. `on_end` runs once, on the server's own thread,
  // when the client leaves or the server stops. It may still send.
  virtual void keep_open(std::function<void()> on_end) = 0;
};

struct HttpRequest {
  // Empty when absent. `name` is in lower case. The values of a repeated header are joined with ", ".
  std::string_view header(std::string_view name) const {
    for (const auto& [key, value] : headers) {
      if (key == name) return value;
    }
    return {};
  }

  std::string method;
  std::string path;
  std::string query;
  HttpHeaders headers;
  std::string body;
  std::chrono::steady_clock::time_point received;
  std::stop_token disconnected;
  std::shared_ptr<EventStream> events;
  bool is_admitted = false;  // For the routes to set. Until they do, its sender is a stranger.
};

// What a server answers. A request passes these in turn, until one gives a response.
class HttpRoutes {
 public:
  virtual ~HttpRoutes() = default;

  // On the server's own thread, so it must not block. The body may be unread.
  virtual std::optional<HttpResponse> answer_at_once(const HttpRequest& request, bool has_free_worker) = 0;
  // On a worker, and only before a long body is read. Refuses a stranger.
  virtual std::optional<HttpResponse> screen(const HttpRequest& request) = 0;
  // On a worker. Returns nothing if it has used the request's event stream.
  virtual std::optional<HttpResponse> handle(HttpRequest& request) = 0;
};

}  // namespace protocol
