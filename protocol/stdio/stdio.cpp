// All threads are alike. The one that input wakes reads it, hands the input back, and runs the call that it read: no
// other thread has to wake for a call to be answered. There is one thread more than run calls, so one can always
// read a cancellation.
#include "protocol/stdio/stdio.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "base/log.h"
#include "base/os/stdio_events.h"
#include "base/os/stream.h"
#include "base/os/thread.h"
#include "protocol/mcp/session.h"
#include "protocol/rpc/json_rpc.h"
#include "protocol/stdio/line_reader.h"

namespace protocol {
namespace {

// Over the calls that are queued or running.
constexpr std::size_t max_held_bytes = 8 << 20;

class StdioServer {
 public:
  StdioServer(Features& features, const StdioOptions& options)
      : options_(options),
        workers_(std::max<std::size_t>(options.workers, 1)),
        events_(options.input, options.output),
        output_(options.output),
        context_{features, [this](std::string message) { write_line(std::move(message)); }},
        session_(features.list_changes(), context_.send),
        reader_(options.input, options.max_line_bytes) {}

  void serve(const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, [this] { abandon(); });
    work();
    // One that is still at work may add another.
    for (std::unique_lock lock(queue_mutex_); !threads_.empty(); lock.lock()) {
      const std::vector<os::Thread> to_join = std::exchange(threads_, {});
      lock.unlock();
    }
  }

 private:
  using Event = os::StdioEvents::Event;

  void work() {
    try {
      for (Event event = events_.wait(); event != Event::finished; event = events_.wait()) {
        if (event == Event::input) read_input();
        if (event == Event::output_closed) abandon();
        run_queued_calls();
      }
    } catch (const std::exception& error) {
      base::log_error("The stdio transport failed: {}", error.what());
      abandon();
    }
  }

  void read_input() {
    std::unique_lock reading(reader_mutex_);
    const bool more = reader_.read([this](LineReader::Line& line) { handle(line); });
    reading.unlock();
    if (more) return events_.resume_input();

    session_.end_elicitations();
    end_subscriptions();
    const std::lock_guard lock(queue_mutex_);
    input_ended_ = true;
  }

  // With no stream to close, stdio marks their end with a cancellation.
  void end_subscriptions() {
    for (const std::string& id : session_.end_subscriptions()) send(cancellation_of(id));
  }

  void handle(LineReader::Line& line) {
    {
      // A call from an earlier line of the same read must not wait for this one.
      const std::lock_guard lock(queue_mutex_);
      if (can_start_call()) events_.announce_queued_call();
    }
    if (line.too_long) {
      const std::string complaint = fmt::format("The message is longer than {} bytes.", options_.max_line_bytes);
      return send(error_reply({}, {RpcCode::invalid_request, complaint}));
    }
    Exchange exchange = session_.receive(Exchange(line.text));
    if (!exchange.may_block()) return send(session_.answer(std::move(exchange), context_));

    std::unique_lock lock(queue_mutex_);
    if (has_room_for(exchange)) {
      held_bytes_ += exchange.bytes();
      queue_.push_back(std::move(exchange));
    } else {
      lock.unlock();
      send(session_.answer(std::move(exchange), {context_.features, context_.send, /*queue_is_full=*/true}));
    }
  }

  void run_queued_calls() {
    std::unique_lock lock(queue_mutex_);
    while (can_start_call()) {
      Exchange exchange = std::move(queue_.front());
      queue_.pop_front();
      const std::size_t bytes = exchange.bytes();
      if (++running_ > threads_started_) add_thread();
      if (can_start_call()) events_.announce_queued_call();

      lock.unlock();
      send(session_.answer(std::move(exchange), context_));
      lock.lock();

      --running_;
      held_bytes_ -= bytes;
    }
    if (input_ended_ && held_calls() == 0) events_.finish();
  }

  // Nothing is buffered: a client that stops reading holds up the writers.
  bool write_line(std::string line) {
    line += '\n';
    const std::lock_guard lock(output_mutex_);
    return output_.write(line);
  }

  void send(std::string reply) {
    if (!reply.empty() && !write_line(std::move(reply))) abandon();
  }

  // Busy threads still work through the queue before they see `finished`, so Features hears of every call.
  void abandon() {
    output_.close();
    session_.close();
    events_.finish();
  }

  // These need queue_mutex_.
  void add_thread() {
    try {
      threads_.emplace_back([this](const std::stop_token&) { work(); });
      ++threads_started_;
    } catch (const std::system_error& error) {
      base::log_error("cannot start a thread, so further messages wait for a call to end: {}", error.what());
    }
  }

  std::size_t held_calls() const { return running_ + queue_.size(); }
  bool can_start_call() const { return !queue_.empty() && running_ < workers_; }
  bool has_room_for(const Exchange& exchange) const {
    if (held_calls() == 0) return true;
    return held_calls() < workers_ + options_.max_queued_calls && held_bytes_ + exchange.bytes() <= max_held_bytes;
  }

  const StdioOptions options_;
  const std::size_t workers_;
  os::StdioEvents events_;
  std::mutex output_mutex_;
  os::Output output_;
  const Session::Context context_;
  Session session_;  // After the output, which it uses for as long as it lives.

  std::mutex reader_mutex_;  // Never contended; it carries one reader's writes over to the next.
  LineReader reader_;

  std::mutex queue_mutex_;
  std::deque<Exchange> queue_;
  std::vector<os::Thread> threads_;
  std::size_t threads_started_ = 0;
  std::size_t running_ = 0;
  std::size_t held_bytes_ = 0;
  bool input_ended_ = false;
};

}  // namespace

void serve_stdio(Features& features, const StdioOptions& options, const std::stop_token& stop) {
  StdioServer(features, options).serve(stop);
}

}  // namespace protocol
