#include "base/os/socket.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

namespace os {
namespace {

Received receive_with(int flags, Handle socket, std::span<char> buffer) {
  using State = Received::State;
  const ssize_t count = recv(socket, buffer.data(), buffer.size(), MSG_DONTWAIT | flags);
  if (count > 0) return {State::bytes, static_cast<std::size_t>(count)};
  if (count == 0) return {State::ended};
  return {errno == EAGAIN ? State::none_yet : State::failed};
}

}  // namespace

Received receive(Handle socket, std::span<char> buffer) { return receive_with(0, socket, buffer); }

Received peek(Handle socket, std::span<char> buffer) { return receive_with(MSG_PEEK, socket, buffer); }

void stop_sending(Handle socket) { shutdown(socket, SHUT_WR); }

bool await_socket(Handle socket, Readiness wanted, const Wakeup* wakeup, std::chrono::steady_clock::time_point until) {
  const short conditions = wanted == Readiness::readable ? POLLIN : POLLIN | POLLOUT;
  std::array<pollfd, 2> events{
      {{socket, conditions, 0}, {wakeup != nullptr ? wakeup->handle() : no_handle, POLLIN, 0}}};
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(until - std::chrono::steady_clock::now());
  poll(events.data(), events.size(), static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX)));
  return events[1].revents == 0;
}

void claim_port(Handle listener) {
  const int yes = 1;
  setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
}

SocketCopy::SocketCopy(Handle socket) : socket_(fcntl(socket, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)) {
  if (socket_ < 0) throw_last_error("no descriptor is free");
}

SocketCopy::~SocketCopy() { close(socket_); }

std::size_t longest_socket_path() { return sizeof(sockaddr_un::sun_path) - 1; }

std::optional<std::uint32_t> parse_ipv4(const std::string& text) {
  in_addr address{};
  if (inet_pton(AF_INET, text.c_str(), &address) != 1) return std::nullopt;
  return ntohl(address.s_addr);
}

}  // namespace os
