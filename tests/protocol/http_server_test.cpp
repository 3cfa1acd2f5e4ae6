#include "protocol/http/http_server.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <deque>
#include <semaphore>
#include <thread>

#include "tests/support/catch.h"

namespace http_server_test {

namespace {

using protocol::HttpRequest;
using protocol::HttpResponse;
using Response = std::optional<HttpResponse>;
using namespace std::chrono_literals;

constexpr int closed = 0;

// /probe and /large are for anyone. The rest needs an Authorization header, and /wait holds its worker until released.
class Routes final : public protocol::HttpRoutes {
 public:
  Response answer_at_once(const HttpRequest& request, bool) override {
    if (request.path == "/large") return HttpResponse{200, std::string(12 << 20, 'x')};
    return request.path == "/probe" ? HttpResponse() : Response();
  }

  Response screen(const HttpRequest& request) override {
    return request.header("authorization").empty() ? HttpResponse{401} : Response();
  }

  Response handle(HttpRequest& request) override {
    if (Response refusal = screen(request)) return refusal;
    request.is_admitted = true;
    body_bytes = request.body.size();
    if (request.path == "/wait") {
      entered.release();
      (void)released.try_acquire_for(10s);
    }
    return HttpResponse();
  }

  std::atomic<std::size_t> body_bytes = 0;
  std::counting_semaphore<> entered{0};
  std::counting_semaphore<> released{0};
};

class Server {
 public:
  explicit Server(protocol::HttpOptions options) : server_(on_loopback(std::move(options))) {}

  std::uint16_t port() const { return server_.port(); }

  Routes routes;

 private:
  static protocol::HttpOptions on_loopback(protocol::HttpOptions options) {
    options.host = "127.0.0.1";
    options.drain_timeout = 0s;
    options.refusal = [](int status, const std::string&) { return HttpResponse{status}; };
    return options;
  }

  protocol::HttpServer server_;
  std::jthread thread_{[this](const std::stop_token& stop) { server_.run(routes, stop); }};
};

class Client {
 public:
  explicit Client(const Server& server) {
    const timeval patience{.tv_sec = 5};
    setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    const sockaddr_in address{AF_INET, htons(server.port()), {htonl(INADDR_LOOPBACK)}};
    REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }
  Client(const Client&) = delete;
  ~Client() { close(socket_); }

  void write(const std::string& bytes) const { send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL); }

  // It reads no further than the head.
  int status() const {
    std::string head;
    for (char c = 0; !head.ends_with("\r\n\r\n"); head += c) {
      const ssize_t count = recv(socket_, &c, 1, 0);
      if (count < 0 && errno == EAGAIN) throw std::runtime_error("No response came.");
      if (count <= 0) return closed;
    }
    return std::stoi(head.substr(head.find(' ')));
  }

  int ask(const std::string& request) const {
    write(request);
    return status();
  }

  // Returns once the server has closed its end in answer.
  void leave() const {
    shutdown(socket_, SHUT_WR);
    REQUIRE(status() == closed);
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

std::string get(const std::string& path) { return "GET " + path + " HTTP/1.1\r\n\r\n"; }

std::string call(const std::string& path, const std::string& headers = "") {
  return "POST " + path + " HTTP/1.1\r\nAuthorization: yes\r\n" + headers + "\r\n";
}

}  // namespace

TEST_CASE("requests that await a worker are capped, even when their clients have left", "[http]") {
  Server server({.workers = 1, .max_connections = 4});
  const Client running(server);
  running.write(call("/wait"));
  REQUIRE(server.routes.entered.try_acquire_for(10s));
  for (int waiting = 1; waiting < 4; ++waiting) {
    const Client client(server);
    client.write(call("/"));
    client.leave();
  }
  CHECK(Client(server).ask(call("/")) == 503);
  CHECK(Client(server).ask(call("/", "Content-Length: 100000\r\n")) == 503);
  CHECK(Client(server).ask(get("/probe")) == 200);

  server.routes.released.release();
  CHECK(running.status() == 200);
  int status = 503;
  for (int tries = 0; status == 503 && tries < 10'000; ++tries) status = Client(server).ask(call("/"));
  CHECK(status == 200);
}

TEST_CASE("strangers who take no response give way, and callers keep their connections", "[http]") {
  Server server({.max_connections = 8, .max_bytes_of_strangers = 1 << 30});
  const Client caller(server);
  REQUIRE(caller.ask(call("/")) == 200);
  std::deque<Client> strangers;
  while (strangers.size() < 10) REQUIRE(strangers.emplace_back(server).ask(get("/large")) == 200);
  CHECK(Client(server).ask(call("/")) == 200);
  CHECK(caller.ask(call("/")) == 200);
}

TEST_CASE("idle callers give way before a newcomer has sent its request", "[http]") {
  Server server({.max_connections = 8});
  std::deque<Client> idle;
  while (idle.size() < 8) REQUIRE(idle.emplace_back(server).ask(call("/")) == 200);
  const Client newcomer(server);
  CHECK(Client(server).ask(call("/")) == 200);
  CHECK(newcomer.ask(call("/")) == 200);
  CHECK(idle.front().status() == closed);
}

TEST_CASE("a stranger's connection ends after 32 requests, and a caller's does not", "[http]") {
  Server server({});
  for (const auto& [request, answered] : {std::pair(get("/probe"), 32), {get("/"), 32}, {call("/"), 50}}) {
    const Client client(server);
    for (int sent = 0; sent < 50; ++sent) client.write(request);
    int count = 0;
    while (count < 50 && client.status() != closed) ++count;
    CHECK(count == answered);
  }
}

TEST_CASE("a long body is read only from a caller who is admitted", "[http]") {
  Server server({});
  for (const std::string framing : {"Content-Length: 100000\r\n", "Transfer-Encoding: chunked\r\n"}) {
    CHECK(Client(server).ask("POST / HTTP/1.1\r\nExpect: 100-continue\r\n" + framing + "\r\n") == 401);
  }
  const Client caller(server);
  CHECK(caller.ask(call("/", "Expect: 100-continue\r\nContent-Length: 100000\r\n")) == 100);
  CHECK(caller.ask(std::string(100'000, 'x')) == 200);
  CHECK(server.routes.body_bytes == 100'000);
  CHECK(caller.ask(call("/", "Transfer-Encoding: chunked\r\n") + "2\r\nab\r\n1\r\nc\r\n0\r\n\r\n") == 200);
  CHECK(server.routes.body_bytes == 3);
  CHECK(caller.ask(call("/", "Transfer-Encoding: chunked\r\n") + "1;" + std::string(100'000, 'x')) == 431);
}

TEST_CASE("when strangers hold too much memory, the large holders are closed", "[http]") {
  Server server({.max_connections = 64, .max_bytes_of_strangers = 100'000});
  const Client slow(server);
  slow.write("GET /probe HTTP/1.1\r\n");
  std::deque<Client> strangers;
  while (strangers.size() < 10) {
    const std::string head = "POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 1\r\nX: ";
    REQUIRE(strangers.emplace_back(server).ask(head + std::string(20'000, 'x') + "\r\n\r\n") == 100);
  }
  CHECK(strangers.front().status() == closed);
  CHECK(strangers.back().ask("x") == 401);
  CHECK(slow.ask("\r\n") == 200);
}

}  // namespace http_server_test
