#include "protocol/http/http_connection.h"

#include <fmt/core.h>

#include <array>
#include <deque>
#include <utility>

#include "base/os/socket.h"
#include "protocol/http/http_wire.h"

namespace protocol {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::size_t max_unsent_events = 64;
constexpr std::chrono::seconds heartbeat{25};  // Keeps proxies from closing a quiet stream.
// A body that is longer, or chunked, is read only once its request has been screened.
constexpr std::size_t max_unscreened_body = 16 << 10;
// In a row. It bounds the work, and the kernel's memory, that a client can cause without ever reading.
constexpr std::size_t max_requests_of_a_stranger = 32;

// The start of a line of the access log. It leaves out whatever could hold a token.
std::string summary_of(const HttpRequest& request) {
  const bool has_bearer = equals_ignoring_case(request.header("authorization").substr(0, 7), "bearer ");
  const std::string_view path = std::string_view(request.path).substr(0, 200);
  return fmt::format("{} {} bearer={}", request.method.substr(0, 20), path.substr(0, path.find_first_of("#;")),
                     has_bearer ? "yes" : "no");
}

class Connection final : public EventStream,
                         public HttpRoster::Member,
                         public std::enable_shared_from_this<Connection> {
 public:
  Connection(HttpHost& host, std::unique_ptr<Channel> channel, std::string peer)
      : host_(host), options_(host.options()), channel_(std::move(channel)), peer_(std::move(peer)) {}

  void start() {
    place_ = host_.roster().join(shared_from_this());
    await_request();
  }

  bool is_stranger() const override { return is_stranger_; }
  bool is_busy() const override { return phase_ == Phase::with_worker; }

  void drain() override {
    if (phase_ == Phase::idle) close();
    if (phase_ == Phase::kept_open) end_kept_stream();
  }

  void close() override {
    if (std::exchange(phase_, Phase::closed) == Phase::closed) return;
    log_access(499);
    channel_->close();
    disconnected_.request_stop();
    end_kept_stream();
    reader_.reset();
    discard_input();
    host_.roster().leave(place_);
    host_.note_closed();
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

  void keep_open(Task on_end) override {
    host_.post([this, self = shared_from_this(), on_end = std::move(on_end)] {
      on_end_ = on_end;
      if (phase_ != Phase::with_worker || host_.is_draining()) return end_kept_stream();
      phase_ = Phase::kept_open;
      write_event(":\n\n");
    });
  }

 private:
  enum class Phase { idle, in_head, in_body, with_worker, kept_open, responding, closing, closed };

  // A task that keeps the connection alive, and does nothing once it is closed.
  Task while_open(Task task) {
    return [self = shared_from_this(), task = std::move(task)] { self->step(task); };
  }

  void step(const Task& task) {
    if (phase_ != Phase::closed) task();
    if (phase_ != Phase::closed) host_.roster().weigh(place_, bytes());
  }

  std::size_t bytes() const {
    return input_.capacity() + (reader_ ? reader_->bytes() : 0) + (unsent_.empty() ? 0 : unsent_.back().size());
  }

  void soon(Task task) { host_.post(while_open(std::move(task))); }

  void close_after(std::chrono::seconds wait) {
    channel_->after(wait, while_open([this] { close(); }));
  }

  void await_request() {
    phase_ = Phase::idle;
    if (!input_.empty()) return is_stranger_ ? defer_request() : read_request();
    input_.shrink_to_fit();
    close_after(options_.idle_timeout);
    watch();
  }

  // A stranger who sends requests ahead waits for everyone else.
  void defer_request() {
    host_.defer(while_open([this] {
      if (phase_ == Phase::idle && !input_.empty()) read_request();
    }));
  }

  void discard_input() {
    input_.clear();
    input_.shrink_to_fit();
  }

  void watch() {
    if (!std::exchange(is_watching_, true)) channel_->when_readable(while_open([this] { receive(); }));
  }

  // While a response is due, it only looks for a client that has left.
  void receive() {
    is_watching_ = false;
    const bool is_reading = phase_ == Phase::idle || phase_ == Phase::in_head || phase_ == Phase::in_body;
    std::array<char, 16384> bytes;
    const auto [state, count] = is_reading || phase_ == Phase::closing ? os::receive(channel_->socket(), bytes)
                                                                       : os::peek(channel_->socket(), bytes);
    using State = os::Received::State;
    if (state == State::ended && is_reading && phase_ != Phase::idle) return refuse(400, "The request is cut short.");
    if (state == State::ended || state == State::failed) return close();
    if (state == State::none_yet || phase_ == Phase::closing) return watch();
    if (!is_reading) return;
    input_.append(bytes.data(), count);
    read_request();
  }

  void begin_request() {
    phase_ = Phase::in_head;
    host_.roster().renew(place_);
    is_stranger_ = true;
    began_ = Clock::now();
    access_ = "- - bearer=no";
    keep_alive_ = false;
    wants_head_only_ = false;
    reader_.emplace(options_.max_header_bytes, options_.max_body_bytes);
    close_after(options_.request_timeout);
  }

  void read_request() {
    if (phase_ == Phase::idle) begin_request();
    try {
      if (phase_ == Phase::in_head && reader_->read_head(input_)) judge_head();
      if (phase_ == Phase::in_body && reader_->read_body(input_)) handle();
    } catch (const BadRequest& bad) {
      refuse(bad.status, bad.what());
    }
    if (phase_ != Phase::responding) watch();
  }

  void judge_head() {
    HttpRequest& head = reader_->request();
    head.received = Clock::now();
    access_ = summary_of(head);
    wants_head_only_ = head.method == "HEAD";
    if (const std::string_view coding = head.header("content-encoding"); !coding.empty() && coding != "identity") {
      return refuse(415, "Send the body without compression.");
    }
    const std::optional<std::uint64_t> length = reader_->body_length();
    if (length && *length <= max_unscreened_body) return begin_body();
    if (answer_at_once()) return;
    give_to_worker([this, head] {
      if (std::optional<HttpResponse> refusal = host_.routes().screen(head)) {
        return soon([this, refusal = std::move(*refusal)] { respond(refusal); });
      }
      soon([this] {
        is_stranger_ = false;
        close_after(options_.request_timeout);
        begin_body();
        read_request();
      });
    });
  }

  void begin_body() {
    phase_ = Phase::in_body;
    if (equals_ignoring_case(reader_->request().header("expect"), "100-continue")) {
      write("HTTP/1.1 100 Continue\r\n\r\n");
    }
  }

  void handle() {
    keep_alive_ = reader_->keeps_alive();
    if (answer_at_once()) return;
    HttpRequest request = std::move(reader_->request());
    request.received = Clock::now();
    request.disconnected = disconnected_.get_token();
    request.events = shared_from_this();
    give_to_worker([this, request = std::move(request)]() mutable {
      std::optional<HttpResponse> response = host_.routes().handle(request);
      if (!response) return;
      soon([this, response = std::move(*response), is_admitted = request.is_admitted] {
        is_stranger_ = !is_admitted;
        respond(response);
      });
    });
  }

  bool answer_at_once() {
    std::optional<HttpResponse> response;
    try {
      response = host_.routes().answer_at_once(reader_->request(), host_.has_free_worker());
    } catch (const std::exception& error) {
      response = host_.failure(error);
    }
    if (response) respond(*response);
    return response.has_value();
  }

  void give_to_worker(Task task) {
    phase_ = Phase::with_worker;
    channel_->stop_timer();
    const bool is_taken = host_.give_to_worker([this, self = shared_from_this(), task = std::move(task)] {
      try {
        task();
      } catch (const std::exception& error) {
        soon([this, response = host_.failure(error)] { respond(response); });
      }
    });
    if (!is_taken) refuse(503, "Too many requests are waiting. Try again shortly.");
  }

  void refuse(int status, const std::string& reason) { respond(options_.refusal(status, reason)); }

  void respond(const HttpResponse& response) {
    if (is_streaming_) return close();
    requests_as_stranger_ = is_stranger_ ? requests_as_stranger_ + 1 : 0;
    if (host_.is_draining() || requests_as_stranger_ >= max_requests_of_a_stranger) keep_alive_ = false;
    log_access(response.status);
    std::string message = head_of(response, true, keep_alive_);
    if (!wants_head_only_) message += response.body;
    write(std::move(message));
    finish_response();
  }

  void write_event(const std::string& event) {
    if (phase_ == Phase::responding || phase_ == Phase::closing) return;
    if (unsent_.size() > max_unsent_events) return close();
    if (!std::exchange(is_streaming_, true)) {
      is_stranger_ = false;
      keep_alive_ = false;
      log_access(200);
      write(head_of({200, "", "text/event-stream", {{"X-Accel-Buffering", "no"}}}, false, false));
    }
    write(event);
    channel_->after(heartbeat, while_open([this] { write_event(":\n\n"); }));
  }

  void end_kept_stream() {
    if (const Task on_end = std::exchange(on_end_, {})) {
      on_end();
      end();
    }
  }

  void write(std::string bytes) {
    unsent_.push_back(std::move(bytes));
    if (unsent_.size() == 1) write_next();
  }

  void write_next() {
    channel_->write(unsent_.front(), [this, self = shared_from_this()](bool succeeded) {
      step([&] {
        if (!succeeded) return close();
        unsent_.pop_front();
        if (!unsent_.empty()) return write_next();
        if (phase_ == Phase::responding) go_on();
      });
    });
  }

  void finish_response() {
    if (phase_ == Phase::closing || phase_ == Phase::closed) return;
    phase_ = Phase::responding;
    reader_.reset();
    close_after(options_.response_timeout);
  }

  void go_on() {
    if (keep_alive_ && !host_.is_draining()) return await_request();
    // Closing with bytes unread would reset the connection, and the client might lose the response.
    phase_ = Phase::closing;
    discard_input();
    os::stop_sending(channel_->socket());
    close_after(2s);
    watch();
  }

  void log_access(int status) {
    if (access_.empty()) return;
    const std::chrono::duration<double, std::milli> time = Clock::now() - began_;
    host_.log_access(
        fmt::format("http {} status={} ms={:.1f} from={}", std::exchange(access_, {}), status, time.count(), peer_));
  }

  HttpHost& host_;
  const HttpOptions& options_;
  const std::unique_ptr<Channel> channel_;
  const std::string peer_;
  HttpRoster::Place place_;
  Phase phase_ = Phase::idle;
  bool is_watching_ = false;
  bool is_stranger_ = true;
  std::size_t requests_as_stranger_ = 0;
  std::stop_source disconnected_;

  std::string input_;
  std::optional<RequestReader> reader_;
  Clock::time_point began_;
  std::string access_;  // The start of the log line that is still due.

  std::deque<std::string> unsent_;
  bool keep_alive_ = false;
  bool wants_head_only_ = false;
  bool is_streaming_ = false;
  Task on_end_;
};

}  // namespace

void serve_connection(HttpHost& host, std::unique_ptr<Channel> channel, std::string peer) {
  std::make_shared<Connection>(host, std::move(channel), std::move(peer))->start();
}

}  // namespace protocol
