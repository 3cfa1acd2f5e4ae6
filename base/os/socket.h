#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include "base/os/wakeup.h"

namespace os {

struct Received {
  enum class State { bytes, none_yet, ended, failed };

  State state;
  std::size_t count = 0;
};

// Neither waits. `peek` leaves the bytes to be received again.
Received receive(Handle socket, std::span<char> buffer);
Received peek(Handle socket, std::span<char> buffer);

// The peer then sees the end of the stream, and can still send.
void stop_sending(Handle socket);

enum class Readiness { readable, readable_or_writable };

// May return early. False if `wakeup`, which may be null, is set.
bool await_socket(Handle socket, Readiness wanted, const Wakeup* wakeup, std::chrono::steady_clock::time_point until);

// Probes the peer's host each second, so that a wait on a dead link ends after about five.
void detect_dead_link(Handle socket);

// Call it before binding. The port can then be taken straight after a restart, but not shared with another listener.
void claim_port(Handle listener);

// Keeps a connection open after its owner has closed its own handle.
class SocketCopy {
 public:
  // Throws std::system_error.
  explicit SocketCopy(Handle socket);
  SocketCopy(const SocketCopy&) = delete;
  SocketCopy& operator=(const SocketCopy&) = delete;
  ~SocketCopy();

 private:
  Handle socket_;
};

// In bytes, for a Unix socket.
std::size_t longest_socket_path();

// From four decimal numbers. The first is the highest byte.
std::optional<std::uint32_t> parse_ipv4(const std::string& text);

}  // namespace os
