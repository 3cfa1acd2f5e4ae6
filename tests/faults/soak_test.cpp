// SOAK_CALLS sets the length of the run, and prints its figures.

#include <iostream>
#include <map>
#include <random>

#include "server/database/connection/connect.h"
#include "tests/support/catch.h"
#include "tests/support/client.h"
#include "tests/support/sanitizers.h"

namespace soak_test {

using test::Json;

namespace {

// Sends bursts of calls that succeed, fail, are refused or are cancelled, and checks each reply against its request.
class MixedLoad {
 public:
  explicit MixedLoad(test::Client& client) : session_(client) {}

  void run(int calls) {
    constexpr int burst = 16;
    for (int sent = 0; sent < calls; sent += burst) {
      for (int i = 0; i < burst; ++i) send_one();
      while (!awaited_.empty()) check(session_.receive());
    }
  }

  std::size_t unanswered() const { return cancelled_.size(); }

 private:
  void send_one() {
    const std::string mark = "mark" + std::to_string(++count_) + "_";
    const std::string literal = "'" + mark + "'";
    const auto kind = random_() % 20;
    const int id = session_.send_select(kind == 0   ? "SELECT " + literal + "::integer"
                                        : kind == 1 ? "TABLE " + mark
                                        : kind == 2 ? "SELECT " + literal + " FROM shipments LIMIT 100"
                                                    : "SELECT " + literal + " FROM customers WHERE id = 1");
    const bool is_cancelled = random_() % 25 == 0;
    (is_cancelled ? cancelled_ : awaited_)[id] = mark;
    if (is_cancelled) session_.cancel(id);
  }

  // A reply can outrun its cancellation.
  void check(const Json& reply) {
    auto request = awaited_.extract(reply["id"].get<int>());
    if (request.empty()) request = cancelled_.extract(reply["id"].get<int>());
    CAPTURE(reply);
    REQUIRE(!request.empty());
    REQUIRE(test::mentions(reply["result"]["content"][0]["text"], request.mapped()));
  }

  test::Client& session_;
  std::mt19937 random_{1};
  int count_ = 0;
  std::map<int, std::string> awaited_;
  std::map<int, std::string> cancelled_;
};

long open_descriptors(const test::Program& program) {
  const std::filesystem::directory_iterator entries("/proc/" + std::to_string(program.pid()) + "/fd");
  return std::distance(begin(entries), end(entries));
}

}  // namespace

TEST_CASE("mixed calls with cancellations leak nothing and cross no reply", "[memory][soak]") {
  const std::string wanted = os::read_environment()["SOAK_CALLS"];
  test::Database db;
  test::Client client(db, test::source_file("catalog.yaml"), {{{"TENANT_ID", "1"}}});
  const long descriptors_at_start = open_descriptors(client);
  REQUIRE(client.outcome("SELECT 1") == "ok");
  constexpr long threads_for_calls = 8;  // They start as they are needed.
  const long most_threads = client.status_value("Threads") + threads_for_calls - 1;
  MixedLoad load(client);
  load.run(1000);
  const long warm_kib = client.status_value("VmRSS");

  load.run(wanted.empty() ? 4000 : std::stoi(wanted));
  constexpr long pool_size = 4;
  constexpr long for_each_connection = 4;  // The socket, a copy of it, and both ends of the pipe that wakes a wait.
  CHECK(load.unanswered() > 0);
  if (!test::is_sanitized()) CHECK(client.status_value("VmRSS") - warm_kib < 4096);
  CHECK(test::eventually([&] { return client.status_value("Threads") <= most_threads; }));
  CHECK(test::eventually(
      [&] { return open_descriptors(client) <= descriptors_at_start + for_each_connection * pool_size; }));
  CHECK(
      db.comes_to("SELECT count(*) <= 4 AND bool_and(state = 'idle') IS NOT FALSE FROM pg_stat_activity "
                  "WHERE datname = current_database() AND usename = 'agent_ro'",
                  "t"));
  if (wanted.empty()) return;
  std::cout << load.unanswered() << " calls cancelled; memory went from " << warm_kib << " to "
            << client.status_value("VmRSS") << " KiB; " << open_descriptors(client) << " descriptors and "
            << client.status_value("Threads") << " threads at the end\n";
}

}  // namespace soak_test
