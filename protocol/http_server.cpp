#include "protocol/http_server.h"

#include <fmt/chrono.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <atomic>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <deque>
#include <list>
#include <map>

namespace protocol {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Error = boost::system::error_code;
using Parser = http::request_parser<http::string_body>;
using Tcp = asio::ip::tcp;

constexpr std::size_t max_unsent_events = 64;
constexpr std::chrono::seconds heartbeat{25};  // Keeps proxies from closing a quiet stream.

// Without a length, the response ends with the connection, which HTTP/1.0 proxies understand too.
std::string head_of(const HttpResponse& response, bool has_length, bool keep_alive) {
  const auto reason = http::obsolete_reason(http::int_to_status(static_cast<unsigned>(response.status)));
  std::string head = fmt::format(
      "HTTP/1.1 {} {}\r\nDate: {:%a, %d %b %Y %T} GMT\r\nConnection: {}\r\nCache-Control: no-store\r\n"
      "X-Content-Type-Options: nosniff\r\n",
      response.status, std::string(reason), fmt::gmtime(std::time(nullptr)), keep_alive ? "keep-alive" : "close");
  if (has_length) head += fmt::format("Content-Length: {}\r\n", response.body.size());
  if (!has_length || !response.body.empty()) head += fmt::format("Content-Type: {}\r\n", response.content_type);
  for (const auto& [name, value] : response.headers) head += fmt::format("{}: {}\r\n", name, value);
  return head + "\r\n";
}

HttpRequest request_from(const Parser::value_type& message) {
  const std::string target(message.target());
  const std::size_t mark = std::min(target.find('?'), target.size());
  std::map<std::string, std::string> headers;
  for (const auto& field : message) {
    std::string name(field.name_string());
    for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    const auto [entry, is_first] = headers.try_emplace(std::move(name));
    entry->second.append(is_first ? "" : ", ").append(field.value().data(), field.value().size());
  }
  return {std::string(message.method_string()),
          target.substr(0, mark),
          target.substr(std::min(mark + 1, target.size())),
          {headers.begin(), headers.end()}};
}

// Half of the descriptors are left for the database, the audit trail and the issuer.
std::size_t room_for_connections() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur / 2;
}

}  // namespace

// All of it but the workers belongs to the thread in `run`.
class HttpServer::State {
 public:
  explicit State(HttpOptions given) : options(std::move(given)), workers(options.workers) {
    options.max_connections = std::min(options.max_connections, room_for_connections());
    acceptor =
        Tcp::acceptor(io, Tcp::resolver(io).resolve(options.host, std::to_string(options.port)).begin()->endpoint());
  }

  void accept();
  void make_room();
  void drain();

  HttpOptions options;
  asio::io_context io{1};
  Tcp::acceptor acceptor{io};
  asio::steady_timer timer{io};
  std::list<std::shared_ptr<Connection>> connections;  // The one that began a request longest ago comes first.
  const HttpHandler* handler = nullptr;
  bool is_draining = false;
  std::atomic<std::size_t> unfinished = 0;  // Requests that the workers have been given.
  asio::thread_pool workers;
};

class HttpServer::Connection final : public EventStream, public std::enable_shared_from_this<Connection> {
 public:
  enum class Phase { idle, reading, handling, kept_open, closing, closed };

  Connection(State& server, Tcp::socket socket) : server_(server), socket_(std::move(socket)), timer_(server.io) {}

  void start() {
    Error ignored;
    socket_.set_option(Tcp::no_delay(true), ignored);
    peer_ = socket_.remote_endpoint(ignored).address().to_string();
    place_ = server_.connections.insert(server_.connections.end(), shared_from_this());
    await_request();
  }

  Phase phase() const { return phase_; }

  void drain() {
    if (phase_ == Phase::idle) close();
    if (phase_ == Phase::kept_open) end_kept_stream();
  }

  void close() {
    if (std::exchange(phase_, Phase::closed) == Phase::closed) return;
    log_access(499);
    Error ignored;
    socket_.close(ignored);
    timer_.cancel();
    disconnected_.request_stop();
    end_kept_stream();
    server_.connections.erase(place_);
    if (server_.is_draining && server_.connections.empty()) server_.io.stop();
  }

  void send(std::string json) override {
    soon([this, event = "data: " + std::move(json) + "\n\n"] { write_event(event); });
  }

  void end() override {
    soon([this] {
      write_event("");
      finish_response();
    });
  }

  void keep_open(std::function<void()> on_end) override {
    asio::post(server_.io, [this, self = shared_from_this(), on_end = std::move(on_end)] {
      on_end_ = on_end;
      if (phase_ != Phase::handling || server_.is_draining) return end_kept_stream();
      phase_ = Phase::kept_open;
      write_event(":\n\n");
    });
  }

 private:
  // A completion handler that keeps the connection alive, and does nothing once it is closed.
  template <class Work>
  auto while_open(Work work) {
    return [self = shared_from_this(), work = std::move(work)](auto... results) mutable {
      if (self->phase_ != Phase::closed) work(results...);
    };
  }

  void soon(std::function<void()> work) { asio::post(server_.io, while_open(std::move(work))); }

  void after(Clock::duration wait, std::function<void()> work) {
    timer_.expires_after(wait);
    timer_.async_wait(while_open([this, work = std::move(work)](Error error) {
      if (!error && timer_.expiry() <= Clock::now()) work();
    }));
  }

  void stop_timer() { timer_.expires_at(Clock::time_point::max()); }

  void await_request() {
    phase_ = Phase::idle;
    if (buffer_.size() > 0) return read_header();
    buffer_.shrink_to_fit();
    after(server_.options.idle_timeout, [this] { close(); });
    watch();
  }

  // Notices the next request, and a client that leaves before its response.
  void watch() {
    if (std::exchange(is_watching_, true)) return;
    socket_.async_wait(Tcp::socket::wait_read, while_open([this](Error) {
                         is_watching_ = false;
                         if (phase_ == Phase::reading) return;
                         std::array<char, 16384> bytes;
                         const ssize_t count = recv(socket_.native_handle(), bytes.data(), bytes.size(),
                                                    MSG_DONTWAIT | (phase_ == Phase::closing ? 0 : MSG_PEEK));
                         if (count == 0 || (count < 0 && errno != EAGAIN)) return close();
                         if (count < 0 || phase_ == Phase::closing) return watch();
                         if (phase_ == Phase::idle) read_header();
                       }));
  }

  void read_header() {
    phase_ = Phase::reading;
    server_.connections.splice(server_.connections.end(), server_.connections, place_);
    began_ = Clock::now();
    access_ = "- - bearer=no";
    keep_alive_ = false;
    parser_.emplace();
    parser_->header_limit(server_.options.max_header_bytes);
    parser_->body_limit(server_.options.max_body_bytes);
    after(server_.options.request_timeout, [this] { close(); });
    parse_header(0);
  }

  // Beast's own limit counts only what it has not parsed yet, so headers that come in pieces would pass it.
  void parse_header(std::size_t parsed) {
    Error error;
    const std::size_t count = parser_->put(buffer_.data(), error);
    buffer_.consume(count);
    parsed += count;
    if (parsed > server_.options.max_header_bytes) return refuse(http::error::header_limit);
    if (error != http::error::need_more) return error ? refuse(error) : read_body();
    socket_.async_read_some(buffer_.prepare(4096), while_open([this, parsed](Error failure, std::size_t received) {
                              buffer_.commit(received);
                              failure ? refuse(failure) : parse_header(parsed);
                            }));
  }

  void read_body() {
    const Parser::value_type& message = parser_->get();
    const std::string target(message.target().substr(0, 200));
    const bool has_bearer = boost::beast::iequals(message[http::field::authorization].substr(0, 7), "Bearer ");
    access_ = fmt::format("{} {} bearer={}", std::string(message.method_string().substr(0, 20)),
                          target.substr(0, target.find_first_of("?#;")), has_bearer ? "yes" : "no");
    if (const auto coding = message[http::field::content_encoding]; !coding.empty() && coding != "identity") {
      return respond(server_.options.refusal(415, "Send the body without compression."));
    }
    request_ = request_from(message);  // Now, since Beast would add a chunked body's trailers to the headers.
    if (boost::beast::iequals(message[http::field::expect], "100-continue")) write("HTTP/1.1 100 Continue\r\n\r\n");
    http::async_read(socket_, buffer_, *parser_,
                     while_open([this](Error error, std::size_t) { error ? refuse(error) : handle(); }));
  }

  void refuse(Error error) {
    const HttpOptions& options = server_.options;
    if (error == http::error::body_limit) {
      respond(options.refusal(413, fmt::format("The body passes the limit of {} bytes.", options.max_body_bytes)));
    } else if (error == http::error::header_limit || error == http::error::buffer_overflow) {
      respond(options.refusal(431, fmt::format("The headers pass the limit of {} bytes.", options.max_header_bytes)));
    } else {
      respond(options.refusal(400, "The request is not well-formed HTTP."));
    }
  }

  void handle() {
    // A client that leaves gives up its connection at once, but its request still waits for a worker.
    if (server_.unfinished >= server_.options.max_connections) {
      return respond(server_.options.refusal(503, "Too many requests are waiting. Try again shortly."));
    }
    ++server_.unfinished;
    phase_ = Phase::handling;
    stop_timer();
    keep_alive_ = parser_->keep_alive();
    HttpRequest request = std::move(request_);
    request.body = std::move(parser_->release().body());
    request.received = Clock::now();
    request.disconnected = disconnected_.get_token();
    request.events = shared_from_this();
    asio::post(server_.workers, [this, request = std::move(request)]() mutable { work_on(request); });
    watch();
  }

  // On a worker.
  void work_on(HttpRequest& request) {
    std::optional<HttpResponse> response;
    try {
      response = (*server_.handler)(request);
    } catch (const std::exception& error) {
      spdlog::error("a request failed: {}", error.what());
      response = server_.options.refusal(500, "The server failed. Its log has the cause.");
    }
    --server_.unfinished;
    if (!response) return;
    if (request.method == "HEAD") response->body.clear();
    soon([this, response = std::move(*response)] { is_streaming_ ? close() : respond(response); });
  }

  void respond(const HttpResponse& response) {
    phase_ = Phase::handling;
    keep_alive_ &= !server_.is_draining;
    log_access(response.status);
    write(head_of(response, true, keep_alive_) + response.body);
    finish_response();
  }

  void write_event(const std::string& event) {
    if (is_complete_) return;
    if (unsent_.size() > max_unsent_events) return close();
    if (!std::exchange(is_streaming_, true)) {
      keep_alive_ = false;
      log_access(200);
      write(head_of({200, "", "text/event-stream", {{"X-Accel-Buffering", "no"}}}, false, false));
    }
    write(event);
    after(heartbeat, [this] { write_event(":\n\n"); });
  }

  void end_kept_stream() {
    if (const std::function<void()> on_end = std::exchange(on_end_, {})) {
      on_end();
      end();
    }
  }

  void write(std::string bytes) {
    unsent_.push_back(std::move(bytes));
    if (unsent_.size() == 1) write_next();
  }

  void write_next() {
    asio::async_write(socket_, asio::buffer(unsent_.front()), while_open([this](Error error, std::size_t) {
                        if (error) return close();
                        unsent_.pop_front();
                        if (!unsent_.empty()) return write_next();
                        if (is_complete_) go_on();
                      }));
  }

  void finish_response() {
    is_complete_ = true;
    after(server_.options.response_timeout, [this] { close(); });
  }

  void go_on() {
    if (keep_alive_ && !server_.is_draining) {
      is_complete_ = false;
      return await_request();
    }
    // Closing with bytes unread would reset the connection, and the client might lose the response.
    phase_ = Phase::closing;
    Error ignored;
    socket_.shutdown(Tcp::socket::shutdown_send, ignored);
    after(2s, [this] { close(); });
    watch();
  }

  void log_access(int status) {
    if (access_.empty()) return;
    spdlog::info("http {} status={} ms={:.1f} from={}", std::exchange(access_, {}), status,
                 std::chrono::duration<double, std::milli>(Clock::now() - began_).count(), peer_);
  }

  State& server_;
  Tcp::socket socket_;
  asio::steady_timer timer_;
  std::list<std::shared_ptr<Connection>>::iterator place_;
  std::string peer_;
  Phase phase_ = Phase::idle;
  bool is_watching_ = false;
  std::stop_source disconnected_;

  boost::beast::flat_buffer buffer_{128 << 10};
  std::optional<Parser> parser_;
  HttpRequest request_;
  Clock::time_point began_;
  std::string access_;  // The start of the log line that is still due.

  std::deque<std::string> unsent_;
  bool keep_alive_ = false;
  bool is_streaming_ = false;
  bool is_complete_ = false;
  std::function<void()> on_end_;
};

void HttpServer::State::accept() {
  acceptor.async_accept([this](Error error, Tcp::socket socket) {
    if (is_draining) return;
    if (error) {
      spdlog::warn("cannot accept a connection: {}", error.message());
      timer.expires_after(100ms);
      return timer.async_wait([this](Error) { accept(); });
    }
    if (connections.size() >= options.max_connections) make_room();
    if (connections.size() < options.max_connections) std::make_shared<Connection>(*this, std::move(socket))->start();
    accept();
  });
}

// Whoever has gone longest without a call in progress gives way.
void HttpServer::State::make_room() {
  const auto oldest = std::ranges::find_if(
      connections, [](const auto& connection) { return connection->phase() != Connection::Phase::handling; });
  if (oldest != connections.end()) std::shared_ptr(*oldest)->close();
}

void HttpServer::State::drain() {
  is_draining = true;
  acceptor.close();
  if (connections.empty()) io.stop();
  for (const auto& connection : std::list(connections)) connection->drain();
  timer.expires_after(options.drain_timeout);
  timer.async_wait([this](Error) {
    for (const auto& connection : std::list(connections)) connection->close();
  });
}

HttpServer::HttpServer(HttpOptions options) : state_(std::make_unique<State>(std::move(options))) {}

HttpServer::~HttpServer() = default;

std::uint16_t HttpServer::port() const { return state_->acceptor.local_endpoint().port(); }

void HttpServer::run(const HttpHandler& handler, const std::stop_token& stop) {
  state_->handler = &handler;
  state_->accept();
  const std::stop_callback on_stop(stop, [this] { asio::post(state_->io, [this] { state_->drain(); }); });
  state_->io.run();
  state_->workers.join();
}

}  // namespace protocol
