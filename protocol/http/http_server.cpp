// The listener, the event loop and the workers: all that needs Asio's networking, which is slow to compile.
#include "protocol/http/http_server.h"

#include <atomic>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <deque>
#include <vector>

#include "base/log.h"
#include "base/os/socket.h"
#include "base/os/this_process.h"
#include "base/os/thread.h"
#include "protocol/http/http_connection.h"

namespace protocol {
namespace {

namespace asio = boost::asio;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Error = boost::system::error_code;
using Tcp = asio::ip::tcp;

// Asio's default executor erases its type, which costs seconds to compile.
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<Tcp, Executor>;
using Acceptor = asio::basic_socket_acceptor<Tcp, Executor>;
using Resolver = asio::ip::basic_resolver<Tcp, Executor>;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;

// Every task holds the channel's owner, so `this` outlives it.
class TcpChannel final : public Channel {
 public:
  explicit TcpChannel(Socket socket) : socket_(std::move(socket)), timer_(socket_.get_executor()) {}

  os::Handle socket() override { return static_cast<os::Handle>(socket_.native_handle()); }

  void when_readable(Task task) override {
    socket_.async_wait(Socket::wait_read, [task = std::move(task)](Error) { task(); });
  }

  void write(std::string_view bytes, std::function<void(bool)> done) override {
    asio::async_write(socket_, asio::const_buffer(bytes.data(), bytes.size()),
                      [done = std::move(done)](Error error, std::size_t) { done(!error); });
  }

  void after(std::chrono::seconds wait, Task task) override {
    timer_.expires_after(wait);
    timer_.async_wait([this, task = std::move(task)](Error error) {
      if (!error && timer_.expiry() <= Clock::now()) task();
    });
  }

  void stop_timer() override { timer_.expires_at(Clock::time_point::max()); }

  void close() override {
    Error ignored;
    socket_.close(ignored);
    stop_timer();
  }

 private:
  Socket socket_;
  Timer timer_;
};

// Half of the descriptors are left for the database, the audit trail and the issuer.
HttpOptions within_file_limit(HttpOptions options) {
  options.max_connections = std::min(options.max_connections, os::max_open_files() / 2);
  return options;
}

}  // namespace

class HttpServer::State final : public HttpHost {
 public:
  explicit State(HttpOptions options) : options_(within_file_limit(std::move(options))) {
    listen(Resolver(io_).resolve(options_.host, std::to_string(options_.port)).begin()->endpoint());
    while (workers_.size() < options_.workers) workers_.emplace_back([this](const std::stop_token&) { jobs_.run(); });
  }

  std::uint16_t port() const { return acceptor_.local_endpoint().port(); }

  void run(HttpRoutes& routes, const std::stop_token& stop) {
    routes_ = &routes;
    accept();
    const std::stop_callback on_stop(stop, [this] { post([this] { drain(); }); });
    io_.run();
    awaiting_jobs_.reset();
    workers_.clear();
  }

  const HttpOptions& options() const override { return options_; }
  HttpRoutes& routes() override { return *routes_; }
  HttpRoster& roster() override { return roster_; }
  bool is_draining() const override { return is_draining_; }

  void note_closed() override {
    if (is_draining_ && roster_.empty()) io_.stop();
  }

  void log_access(const std::string& line) override { base::log(base::LogLevel::info, line); }

  HttpResponse failure(const std::exception& error) const override {
    base::log_error("a request failed: {}", error.what());
    return options_.refusal(500, "The server failed. Its log has the cause.");
  }

  void post(Task task) override { asio::post(io_, std::move(task)); }

  void defer(Task task) override {
    deferred_.push_back(std::move(task));
    if (deferred_.size() == 1) run_deferred_soon();
  }

  bool has_free_worker() const override { return unfinished_ < options_.workers; }

  bool give_to_worker(Task task) override {
    // A client that leaves gives up its connection at once, but its request still waits for a worker.
    if (unfinished_ >= options_.max_connections) return false;
    ++unfinished_;
    asio::post(jobs_, [this, task = std::move(task)] {
      task();
      --unfinished_;
    });
    return true;
  }

 private:
  void listen(const Tcp::endpoint& address) {
    acceptor_.open(address.protocol());
    os::claim_port(static_cast<os::Handle>(acceptor_.native_handle()));
    acceptor_.bind(address);
    acceptor_.listen();
  }

  void run_deferred_soon() {
    post([this] {
      deferred_.front()();
      deferred_.pop_front();
      if (!deferred_.empty()) run_deferred_soon();
    });
  }

  void accept() {
    acceptor_.async_accept([this](Error error, Socket socket) {
      if (is_draining_) return;
      if (error) {
        base::log_warning("cannot accept a connection: {}", error.message());
        timer_.expires_after(100ms);
        return timer_.async_wait([this](Error) { accept(); });
      }
      if (roster_.make_room()) serve(std::move(socket));
      accept();
    });
  }

  void serve(Socket socket) {
    Error ignored;
    socket.set_option(Tcp::no_delay(true), ignored);
    std::string peer = socket.remote_endpoint(ignored).address().to_string();
    serve_connection(*this, std::make_unique<TcpChannel>(std::move(socket)), std::move(peer));
  }

  void drain() {
    is_draining_ = true;
    acceptor_.close();
    if (roster_.empty()) io_.stop();
    for (const auto& connection : roster_.members()) connection->drain();
    timer_.expires_after(options_.drain_timeout);
    timer_.async_wait([this](Error) {
      for (const auto& connection : roster_.members()) connection->close();
    });
  }

  const HttpOptions options_;
  asio::io_context io_{1};
  Acceptor acceptor_{io_};
  Timer timer_{io_};
  HttpRoster roster_{options_.max_connections, options_.max_bytes_of_strangers};
  std::deque<Task> deferred_;
  HttpRoutes* routes_ = nullptr;
  bool is_draining_ = false;
  std::atomic<std::size_t> unfinished_ = 0;  // Tasks that the workers have been given.
  asio::io_context jobs_;
  std::vector<os::Thread> workers_;
  asio::executor_work_guard<Executor> awaiting_jobs_{jobs_.get_executor()};  // It ends first, so that the workers can.
};

HttpServer::HttpServer(HttpOptions options) : state_(std::make_unique<State>(std::move(options))) {}

HttpServer::~HttpServer() = default;

std::uint16_t HttpServer::port() const { return state_->port(); }

void HttpServer::run(HttpRoutes& routes, const std::stop_token& stop) { state_->run(routes, stop); }

}  // namespace protocol
