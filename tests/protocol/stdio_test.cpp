#include "tests/protocol/piped_server.h"
#include "tests/support/catch.h"

namespace protocol::testing::stdio_test {
namespace {

using namespace std::chrono_literals;
using Seen = FakeFeatures::Seen;

bool is_busy(const json& reply) { return reply.dump().find("BUSY") != std::string::npos; }

// In one write, so that one read finds them all.
void send_calls(const PipedServer& server, int count, const std::string& name, const json& arguments = json::object()) {
  std::string lines;
  for (int id = 1; id <= count; ++id) lines += modern(tool_call(id, name, arguments)).dump() + "\n";
  server.write(lines);
}

TEST_CASE("Calls run side by side, and a thread is left to read", "[protocol]") {
  PipedServer server({.workers = 3});
  send_calls(server, 5, "wait");
  REQUIRE(server.features.reaches(&Seen::waiting, 3));
  CHECK(server.answers_ping());
  CHECK(server.features.seen().calls == 3);

  server.features.release();
  for (int i = 0; i < 5; ++i) CHECK(code_of(server.reply()) == 0);
}

TEST_CASE("Every call is answered once, by a fixed pool", "[protocol]") {
  constexpr int count = 500;
  PipedServer server({.workers = 3, .max_queued_calls = count});
  const std::jthread sender([&] { send_calls(server, count, "large", {{"bytes", 5000}}); });
  std::set<int> answered;
  for (int i = 0; i < count; ++i) {
    json reply = server.reply();
    if (reply["result"].contains("structuredContent")) answered.insert(reply["id"].get<int>());
  }
  CHECK(answered.size() == count);
  CHECK(server.features.seen().threads.size() <= 4);
}

TEST_CASE("A cancelled call is stopped and gets no reply", "[protocol]") {
  PipedServer server({.workers = 1});
  send_calls(server, 2, "wait");
  REQUIRE(server.features.reaches(&Seen::waiting, 1));

  server.send(cancellation("1"));
  server.send(cancellation(2));
  CHECK(server.answers_ping());
  CHECK(server.features.seen().cancelled == 0);

  server.send(cancellation(1));
  CHECK(server.ends_with_no_more_replies());
  CHECK(server.features.seen().cancelled == 2);  // The queued one reached Features too.
}

TEST_CASE("An id is taken until its call is answered or cancelled", "[protocol]") {
  PipedServer server;
  server.initialize();
  server.send(tool_call(1, "wait"));
  CHECK(code_of(server.ask(tool_call(1, "echo"))) == -32600);
  server.send(cancellation(1));
  for (int round = 0; round < 3; ++round) {
    CHECK(server.ask(tool_call(1, "echo", {{"round", round}}))["result"]["structuredContent"]["round"] == round);
  }
  CHECK(server.ends_with_no_more_replies());
}

TEST_CASE("The queue is bounded by count", "[protocol]") {
  PipedServer server({.workers = 1, .max_queued_calls = 2});
  send_calls(server, 4, "wait");
  json refused = server.reply();
  CHECK(refused["id"] == 4);
  CHECK(is_busy(refused));

  server.features.release();
  for (int id = 1; id <= 3; ++id) CHECK(server.reply()["id"] == id);
  CHECK(!is_busy(server.ask(modern(tool_call(5, "echo")))));
}

TEST_CASE("The queue is bounded by bytes", "[protocol]") {
  PipedServer server({.workers = 1});
  send_calls(server, 3, "wait", {{"padding", std::string(3 << 20, 'x')}});
  json refused = server.reply();
  CHECK(refused["id"] == 3);
  CHECK(is_busy(refused));
  server.send(modern(tool_call(4, "echo")));
  CHECK(server.answers_ping());
}

TEST_CASE("At the end of input, what is in flight is answered", "[protocol]") {
  PipedServer server({.workers = 1});
  send_calls(server, 2, "wait");
  server.input.close_writing();
  CHECK(!server.returns(50ms));
  server.features.release();
  CHECK(server.reply()["id"] == 1);
  CHECK(server.reply()["id"] == 2);
  CHECK(server.ends_with_no_more_replies());
}

TEST_CASE("A stop or a closed output cancels what is in flight", "[protocol]") {
  const int calls = GENERATE(0, 3);
  PipedServer server({.workers = 2});
  send_calls(server, calls, "wait");
  REQUIRE(server.answers_ping());
  if (GENERATE(false, true)) server.input.close_writing();

  SECTION("stop") { server.stop.request_stop(); }
  SECTION("closed output") { server.output.close_reading(); }

  REQUIRE(server.returns());
  CHECK(server.features.seen().cancelled == calls);
}

TEST_CASE("A client that does not read holds up the calls", "[protocol]") {
  PipedServer server({.workers = 2});
  send_calls(server, 4, "large", {{"bytes", 600'000}});
  REQUIRE(server.features.reaches(&Seen::calls, 2));
  CHECK(!server.returns(50ms));
  CHECK(server.features.seen().calls == 2);

  SECTION("until it reads") {
    for (int i = 0; i < 4; ++i) CHECK(code_of(server.reply()) == 0);
  }
  SECTION("but not a stop") {
    server.stop.request_stop();
    REQUIRE(server.returns());
    CHECK((fcntl(server.output.writing(), F_GETFL) & O_NONBLOCK) == 0);
  }
}

}  // namespace
}  // namespace protocol::testing::stdio_test
