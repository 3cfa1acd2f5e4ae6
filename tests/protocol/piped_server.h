#pragma once

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <future>
#include <utility>

#include "protocol/stdio/stdio.h"
#include "tests/protocol/fake_features.h"

namespace protocol::testing {

using nlohmann::json;

inline json request(const json& id, const std::string& method, const json& params = json::object()) {
  return {{"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", params}};
}

inline json tool_call(const json& id, const std::string& name, const json& arguments = json::object()) {
  return request(id, "tools/call", {{"name", name}, {"arguments", arguments}});
}

inline json cancellation(const json& id) {
  return {{"jsonrpc", "2.0"}, {"method", "notifications/cancelled"}, {"params", {{"requestId", id}}}};
}

inline json modern(json message, const json& version = "2026-07-28") {
  message["params"]["_meta"] = {{"io.modelcontextprotocol/protocolVersion", version},
                                {"io.modelcontextprotocol/clientCapabilities", json::object()}};
  return message;
}

// The error's code, or 0 for a result.
inline int code_of(const json& reply) { return reply.contains("error") ? reply["error"]["code"].get<int>() : 0; }

class Pipe {
 public:
  Pipe() {
    if (pipe2(ends_.data(), O_CLOEXEC) != 0) throw std::runtime_error("No pipe.");
  }
  Pipe(const Pipe&) = delete;
  ~Pipe() {
    close_reading();
    close_writing();
  }

  int reading() const { return ends_[0]; }
  int writing() const { return ends_[1]; }
  void close_reading() { close(std::exchange(ends_[0], -1)); }
  void close_writing() { close(std::exchange(ends_[1], -1)); }

 private:
  std::array<int, 2> ends_ = {};
};

// serve_stdio on a thread, and a client at the other ends of its pipes.
class PipedServer {
 public:
  explicit PipedServer(StdioOptions options = {}) {
    std::signal(SIGPIPE, SIG_IGN);
    if (options.input == STDIN_FILENO) options.input = input.reading();
    options.output = output.writing();
    served_ = std::async(std::launch::async, [this, options] { serve_stdio(features, options, stop.get_token()); });
  }
  ~PipedServer() { stop.request_stop(); }

  void write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = ::write(input.writing(), bytes.data(), bytes.size());
      if (count < 0) throw std::runtime_error("The input is closed.");
      bytes.remove_prefix(static_cast<std::size_t>(count));
    }
  }
  void send(const json& message) const { write(message.dump() + "\n"); }

  std::string line() {
    std::array<char, 1 << 16> chunk = {};
    while (unread_.find('\n') == std::string::npos) {
      if (!has_output(10'000)) throw std::runtime_error("No reply came.");
      unread_.append(chunk.data(), static_cast<std::size_t>(read(output.reading(), chunk.data(), chunk.size())));
    }
    std::string line = unread_.substr(0, unread_.find('\n'));
    unread_.erase(0, line.size() + 1);
    return line;
  }
  json reply() { return json::parse(line()); }

  json ask(const json& message) {
    send(message);
    return reply();
  }

  json initialize(const std::string& version = "2025-11-25") {
    return ask(request(0, "initialize",
                       {{"protocolVersion", version},
                        {"capabilities", json::object()},
                        {"clientInfo", {{"name", "tester"}, {"version", "7"}}}}));
  }

  // Shows that all input so far has been read, and that no other reply came first.
  bool answers_ping() { return ask(request("ping", "ping")).value("id", json()) == "ping"; }

  bool returns(std::chrono::milliseconds patience = std::chrono::seconds(10)) const {
    return served_.wait_for(patience) == std::future_status::ready;
  }

  bool ends_with_no_more_replies() {
    input.close_writing();
    return returns() && unread_.empty() && !has_output(0);
  }

  FakeFeatures features;
  Pipe input;
  Pipe output;
  std::stop_source stop;

 private:
  bool has_output(int patience_ms) const {
    pollfd watched = {.fd = output.reading(), .events = POLLIN};
    return poll(&watched, 1, patience_ms) > 0;
  }

  std::string unread_;
  std::future<void> served_;  // Last, as its destructor waits for the server.
};

}  // namespace protocol::testing
