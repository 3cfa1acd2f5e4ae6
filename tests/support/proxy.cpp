#include "tests/support/proxy.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <unistd.h>
#include <algorithm>
#include <array>
#include <vector>

namespace test {
namespace {

using os::Descriptor;

// `attach` is bind or connect.
Descriptor socket_in(const std::filesystem::path& folder, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  (folder / ".s.PGSQL.5432").string().copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor result(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (attach(result.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::system_error(errno, std::generic_category(), address.sun_path);
  }
  return result;
}

bool pass_on(const Descriptor& from, const Descriptor& to, const Proxy::Rewrite& rewrite) {
  std::array<char, 1 << 16> block;
  const ssize_t count = read(from.get(), block.data(), block.size());
  if (count <= 0) return false;
  const std::string_view bytes(block.data(), static_cast<std::size_t>(count));
  if (const std::size_t at = bytes.find(rewrite.from); at != std::string_view::npos) {
    rewrite.to.copy(&block.at(at), rewrite.from.size());
  }
  return send(to.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == count;
}

}  // namespace

Proxy::Proxy(const Database& db, Rewrite rewrite)
    : url_(db.url() + " host='" + db.folder().string() + "'"),
      rewrite_(std::move(rewrite)),
      listener_(socket_in(db.folder(), bind)) {
  listen(listener_.get(), SOMAXCONN);
  thread_ = std::jthread([this](const std::stop_token& stop) { relay(stop); });
}

void Proxy::relay(const std::stop_token& stop) {
  std::vector<Descriptor> ends;  // A client's at each even index, and its server's next.
  std::vector<Descriptor> forgotten;
  while (!stop.stop_requested()) {
    std::vector<pollfd> events(ends.size() + 1, {listener_.get(), POLLIN, 0});
    for (std::size_t i = 0; i < ends.size(); ++i) events[i].fd = ends[i].get();
    poll(events.data(), events.size(), 10);
    if (is_to_forget_.exchange(false)) {
      std::ranges::move(ends, std::back_inserter(forgotten));
      ends.clear();
    }
    if (is_silent_) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      continue;
    }
    for (std::size_t i = 0; i < ends.size(); ++i) {
      if (events[i].revents == 0 || pass_on(ends[i], ends[i ^ 1U], i % 2 == 1 ? rewrite_ : Rewrite())) continue;
      ends[i] = Descriptor();
      ends[i ^ 1U] = Descriptor();
    }
    if (events.back().revents != 0) {
      ends.emplace_back(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      ends.push_back(socket_in(cluster().folder(), connect));
    }
  }
}

}  // namespace test
