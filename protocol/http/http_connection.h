// One connection's requests and responses, in turn. It reaches its socket and the server only through these interfaces.
#pragma once

#include "base/os/descriptor.h"
#include "protocol/http/http_roster.h"
#include "protocol/http/http_server.h"

namespace protocol {

using Task = std::function<void()>;

// A socket with a timer. Its callbacks run on the server's own thread, and may still come once it is closed.
class Channel {
 public:
  virtual ~Channel() = default;

  virtual os::Handle socket() = 0;
  virtual void when_readable(Task task) = 0;
  // `bytes` must stay until it is done.
  virtual void write(std::string_view bytes, std::function<void(bool succeeded)> done) = 0;
  // In place of the task that was set before.
  virtual void after(std::chrono::seconds wait, Task task) = 0;
  virtual void stop_timer() = 0;
  virtual void close() = 0;
};

// What the connections of one server share. Workers may use only `post`, `routes` and `failure`.
class HttpHost {
 public:
  virtual ~HttpHost() = default;

  virtual const HttpOptions& options() const = 0;
  virtual HttpRoutes& routes() = 0;
  virtual HttpRoster& roster() = 0;
  virtual bool is_draining() const = 0;
  virtual void note_closed() = 0;
  virtual void log_access(const std::string& line) = 0;
  // Logs it, and returns the 500.
  virtual HttpResponse failure(const std::exception& error) const = 0;

  // To the server's own thread.
  virtual void post(Task task) = 0;
  // The same, but all such tasks together get one turn in each round of the event loop.
  virtual void defer(Task task) = 0;
  virtual bool has_free_worker() const = 0;
  // False if too many tasks are waiting.
  virtual bool give_to_worker(Task task) = 0;
};

// Serves it until it closes. The roster must have room.
void serve_connection(HttpHost& host, std::unique_ptr<Channel> channel, std::string peer);

}  // namespace protocol
