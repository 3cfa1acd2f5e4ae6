#pragma once

#include <map>
#include <mutex>

#include "protocol/http/http.h"
#include "protocol/mcp/session.h"

namespace protocol {

// A legacy client's session over HTTP. Safe for several threads.
class HttpSession {
 public:
  explicit HttpSession(ListChanges& changes)
      : session(changes, [this](std::string message) { notify(std::move(message)); }) {}
  ~HttpSession() { notify_on(nullptr); }

  Exchange receive(Exchange exchange);
  // Notifications go to this stream from now on, and the last one ends.
  void notify_on(const std::shared_ptr<EventStream>& stream);

 private:
  void notify(std::string message);

  std::mutex receiving_;
  std::mutex stream_mutex_;
  std::weak_ptr<EventStream> stream_;

 public:
  Session session;  // Last, as it notifies for as long as it lives.
};

// The open sessions, each known only to the user who opened it. Safe for several threads.
class HttpSessions {
 public:
  using Clock = std::chrono::steady_clock;

  struct Limits {
    std::size_t total = 4096;
    std::size_t per_user = 128;
    Clock::duration idle = std::chrono::minutes(30);
  };

  explicit HttpSessions(const Limits& limits) : limits_(limits) {}

  // Returns its id. Past a limit, the user's session that has rested longest ends, or else anyone's.
  std::string add(const std::string& user, std::shared_ptr<HttpSession> session, Clock::time_point now = Clock::now());
  // Null when it is unknown, has expired, or is another user's.
  std::shared_ptr<HttpSession> find(const std::string& id, const std::string& user,
                                    Clock::time_point now = Clock::now());
  void remove(const std::string& id);
  void end_elicitations();

 private:
  struct Entry {
    std::string user;
    std::shared_ptr<HttpSession> session;
    Clock::time_point used;
  };

  const Limits limits_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace protocol
