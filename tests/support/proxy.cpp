#include "tests/support/proxy.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <unistd.h>
#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <vector>

namespace test {
namespace {

using os::Descriptor;

// `attach` is bind or connect.
Descriptor socket_in(const std::filesystem::path& folder, int port, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  (folder / (".s.PGSQL." + std::to_string(port))).string().copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor result(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (attach(result.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throw std::system_error(errno, std::generic_category(), address.sun_path);
  }
  return result;
}

// Counts the messages of one client at which a server sends its answers: Sync, and a simple Query.
class TripCounter {
 public:
  int count_in(std::string_view bytes) {
    unread_ += bytes;
    int trips = 0;
    for (std::size_t header = is_started_ ? 5 : 4; unread_.size() >= header; header = 5) {
      std::size_t length = 0;
      for (const char byte : unread_.substr(header - 4, 4)) length = length << 8U | static_cast<unsigned char>(byte);
      if (unread_.size() < header - 4 + length) break;
      if (is_started_ && (unread_[0] == 'S' || unread_[0] == 'Q')) ++trips;
      unread_.erase(0, header - 4 + length);
      is_started_ = true;
    }
    return trips;
  }

 private:
  std::string unread_;
  bool is_started_ = false;  // The first message has no type.
};

bool pass_on(const Descriptor& from, const Descriptor& to, const Proxy::Rewrite& rewrite,
             const std::function<void(std::string_view)>& look_at) {
  std::array<char, 1 << 16> block;
  const ssize_t count = read(from.get(), block.data(), block.size());
  if (count <= 0) return false;
  const std::string_view bytes(block.data(), static_cast<std::size_t>(count));
  look_at(bytes);
  if (const std::size_t at = bytes.find(rewrite.from); at != std::string_view::npos) {
    rewrite.to.copy(&block.at(at), rewrite.from.size());
  }
  return send(to.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == count;
}

}  // namespace

Proxy::Proxy(const Database& db, Rewrite rewrite, int server_port)
    : url_(db.url() + " host='" + db.folder().string() + "'"),
      rewrite_(std::move(rewrite)),
      server_port_(server_port),
      listener_(socket_in(db.folder(), 5432, bind)) {
  listen(listener_.get(), SOMAXCONN);
  thread_ = std::jthread([this](const std::stop_token& stop) { relay(stop); });
}

int Proxy::take_round_trips() {
  // A refused call sends its rollback and does not wait. One whole pass counts that too.
  for (const int seen = passes_; passes_ < seen + 2;) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  return round_trips_.exchange(0);
}

void Proxy::relay(const std::stop_token& stop) {
  std::vector<Descriptor> ends;  // A client's at each even index, and its server's next.
  std::vector<Descriptor> forgotten;
  std::map<std::size_t, TripCounter> counters;
  for (; !stop.stop_requested(); ++passes_) {
    std::vector<pollfd> events(ends.size() + 1, {listener_.get(), POLLIN, 0});
    for (std::size_t i = 0; i < ends.size(); ++i) events[i].fd = ends[i].get();
    poll(events.data(), events.size(), 1);
    if (is_to_forget_.exchange(false)) {
      std::ranges::move(ends, std::back_inserter(forgotten));
      ends.clear();
      counters.clear();
    }
    if (is_silent_) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      continue;
    }
    for (std::size_t i = 0; i < ends.size(); ++i) {
      const bool is_clients = i % 2 == 0;
      const auto count = [&](std::string_view bytes) {
        if (is_clients) round_trips_ += counters[i].count_in(bytes);
      };
      if (events[i].revents == 0 || pass_on(ends[i], ends[i ^ 1U], is_clients ? Rewrite() : rewrite_, count)) continue;
      ends[i] = Descriptor();
      ends[i ^ 1U] = Descriptor();
    }
    if (events.back().revents != 0) {
      ends.emplace_back(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
      ends.push_back(socket_in(cluster().folder(), server_port_, connect));
    }
  }
}

}  // namespace test
