#include "base/os/socket.h"

#include "base/os/windows/win32.h"
// After Winsock's own.
#include <afunix.h>
#include <mstcpip.h>
#include <ws2tcpip.h>

#include <algorithm>
#include <array>
#include <climits>

namespace os {
namespace {

SOCKET as_socket(Handle socket) { return static_cast<SOCKET>(socket); }

// Also true if it has failed or ended, which the next call on it will tell.
bool is_ready_now(Handle socket, Readiness wanted) {
  fd_set readable{1, {as_socket(socket)}};
  fd_set writable = readable;
  TIMEVAL no_wait{};
  return select(0, &readable, wanted == Readiness::readable ? nullptr : &writable, nullptr, &no_wait) != 0;
}

Received receive_with(int flags, Handle socket, std::span<char> buffer) {
  using State = Received::State;
  if (!is_ready_now(socket, Readiness::readable)) return {State::none_yet};
  const int count = recv(as_socket(socket), buffer.data(), static_cast<int>(buffer.size()), flags);
  if (count > 0) return {State::bytes, static_cast<std::size_t>(count)};
  if (count == 0) return {State::ended};
  return {WSAGetLastError() == WSAEWOULDBLOCK ? State::none_yet : State::failed};
}

Handle duplicate(Handle socket) {
  WSAPROTOCOL_INFOW description{};
  if (WSADuplicateSocketW(as_socket(socket), GetCurrentProcessId(), &description) != 0) return no_handle;
  return static_cast<Handle>(WSASocketW(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, &description, 0,
                                        WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT));
}

}  // namespace

Received receive(Handle socket, std::span<char> buffer) { return receive_with(0, socket, buffer); }

Received peek(Handle socket, std::span<char> buffer) { return receive_with(MSG_PEEK, socket, buffer); }

void stop_sending(Handle socket) { shutdown(as_socket(socket), SD_SEND); }

bool await_socket(Handle socket, Readiness wanted, const Wakeup* wakeup, std::chrono::steady_clock::time_point until) {
  const Wakeup changed;
  const long conditions = FD_READ | FD_CLOSE | (wanted == Readiness::readable ? 0 : FD_WRITE);
  WSAEventSelect(as_socket(socket), native(changed.handle()), conditions);
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - std::chrono::steady_clock::now());
  // The event tells of changes only, and of the peer's close just once.
  const std::int64_t longest = is_ready_now(socket, wanted) ? 0 : std::clamp<std::int64_t>(left.count(), 0, INT_MAX);
  const std::array events{native(changed.handle()), native(wakeup != nullptr ? wakeup->handle() : no_handle)};
  WaitForMultipleObjects(wakeup != nullptr ? 2 : 1, events.data(), FALSE, static_cast<DWORD>(longest));
  WSAEventSelect(as_socket(socket), nullptr, 0);
  return wakeup == nullptr || WaitForSingleObject(events[1], 0) != WAIT_OBJECT_0;
}

// Windows gives up after ten probes.
void detect_dead_link(Handle socket) {
  tcp_keepalive probing{.onoff = 1, .keepalivetime = 1000, .keepaliveinterval = 400};
  DWORD size = 0;
  WSAIoctl(as_socket(socket), SIO_KEEPALIVE_VALS, &probing, sizeof probing, nullptr, 0, &size, nullptr, nullptr);
}

// Here SO_REUSEADDR would let a second listener take the port from the first.
void claim_port(Handle listener) {
  const BOOL yes = TRUE;
  setsockopt(as_socket(listener), SOL_SOCKET, SO_EXCLUSIVEADDRUSE, reinterpret_cast<const char*>(&yes), sizeof yes);
}

SocketCopy::SocketCopy(Handle socket) : socket_(duplicate(socket)) {
  if (socket_ == no_handle) throw_last_error("no socket is free");
}

SocketCopy::~SocketCopy() { closesocket(as_socket(socket_)); }

std::size_t longest_socket_path() { return sizeof(sockaddr_un::sun_path) - 1; }

std::optional<std::uint32_t> parse_ipv4(const std::string& text) {
  in_addr address{};
  if (inet_pton(AF_INET, text.c_str(), &address) != 1) return std::nullopt;
  return ntohl(address.s_addr);
}

}  // namespace os
