#include "protocol/http/http_sessions.h"

#include "tests/support/catch.h"

namespace http_sessions_test {

using namespace std::chrono_literals;

TEST_CASE("sessions are their user's own, limited in number, and expire", "[http]") {
  protocol::ListChanges changes;
  protocol::HttpSessions sessions({.total = 3, .per_user = 2, .idle = 60s});
  auto now = protocol::HttpSessions::Clock::now();
  const auto open = [&](const std::string& user) {
    return sessions.add(user, std::make_shared<protocol::HttpSession>(changes), now += 1s);
  };
  const auto is_open = [&](const std::string& id, const std::string& user) {
    return sessions.find(id, user, now += 1s) != nullptr;
  };

  const std::string bens = open("ben");
  const std::string first = open("ana");
  const std::string second = open("ana");
  CHECK(!is_open(bens, "ana"));
  const std::string third = open("ana");
  CHECK(!is_open(first, "ana"));
  CHECK(is_open(bens, "ben"));

  open("cai");
  CHECK(!is_open(second, "ana"));
  CHECK(is_open(third, "ana"));
  now += 60s;
  CHECK(!is_open(third, "ana"));
}

}  // namespace http_sessions_test
