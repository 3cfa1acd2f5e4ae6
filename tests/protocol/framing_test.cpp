#include <cstdio>

#include "base/json_reader.h"
#include "tests/protocol/piped_server.h"
#include "tests/support/catch.h"

namespace protocol::testing::framing_test {
namespace {

using namespace std::string_literals;

const std::string ping = request(1, "ping").dump();

std::string ping_with(const std::string& value) {
  return R"({"jsonrpc":"2.0","id":1,"method":"ping","params":{"x":)" + value + "}}";
}

void check_refused_without_id(const std::vector<std::string>& lines, int code) {
  PipedServer server;
  for (const std::string& line : lines) {
    INFO(line.substr(0, 100));
    server.write(line + "\n");
    const json reply = server.reply();
    CHECK(code_of(reply) == code);
    CHECK(!reply.contains("id"));
    CHECK(server.answers_ping());
  }
}

TEST_CASE("What is not JSON is a parse error", "[protocol]") {
  check_refused_without_id({"{oops", "\xFF\xFE", ping + ping, ping + "\0x"s, "\0"s, ping.substr(0, 20),
                            ping_with("\"\xC3\""), ping_with("{\"\xFF\":1}"), ping_with(R"("\ud800")"),
                            ping_with(R"("\udc00")"), ping_with("1e999"), ping_with("1e-99999999999"), ping_with("01")},
                           -32700);
}

TEST_CASE("A bad envelope is an invalid request", "[protocol]") {
  check_refused_without_id({"42", "null", "{}", R"({"jsonrpc":"2.0","method":1})", request(nullptr, "ping").dump(),
                            request(1.5, "ping").dump(), request(std::string(2000, 'x'), "ping").dump()},
                           -32600);

  PipedServer server;
  json reply = server.ask({{"jsonrpc", "1.0"}, {"id", "old"}, {"method", "ping"}});
  CHECK(code_of(reply) == -32600);
  CHECK(reply["id"] == "old");
}

TEST_CASE("Depth, values and length are bounded", "[protocol]") {
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  const auto zeros = [](std::size_t count) { return json(count, 0).dump(); };
  const auto padded = [](std::size_t bytes) { return ping + std::string(bytes - ping.size(), ' '); };
  const std::size_t longest = StdioOptions().max_line_bytes;

  PipedServer server;
  for (const std::string& line : {ping_with(nested(base::JsonLimits().depth - 2)),
                                  ping_with(zeros(base::JsonLimits().values - 6)), padded(longest)}) {
    server.write(line + "\n");
    CHECK(code_of(server.reply()) == 0);
  }
  check_refused_without_id({ping_with(nested(base::JsonLimits().depth - 1)), std::string(200'000, '['),
                            ping_with(zeros(base::JsonLimits().values - 5)), padded(longest + 1), padded(3 * longest)},
                           -32600);
}

TEST_CASE("An id comes back as it was sent", "[protocol]") {
  PipedServer server;
  for (const json& id : R"([0, -1, 9007199254740993, 18446744073709551615, "", "1", "a\"\nñ"])"_json) {
    CHECK(server.ask(request(id, "ping"))["id"].dump() == id.dump());
  }
}

TEST_CASE("Notifications and responses get no reply", "[protocol]") {
  PipedServer server;
  server.initialize();
  server.send({{"jsonrpc", "2.0"}, {"method", "notifications/unknown"}});
  server.send({{"jsonrpc", "2.0"}, {"method", "notifications/cancelled"}, {"params", 1}});
  server.send({{"jsonrpc", "2.0"}, {"method", "tools/call"}, {"params", {{"name", "echo"}}}});
  server.send({{"jsonrpc", "2.0"}, {"id", 1}, {"result", json::object()}});
  server.send({{"jsonrpc", "2.0"}, {"id", nullptr}, {"error", json::object()}});
  server.send(cancellation(99));
  CHECK(server.ends_with_no_more_replies());
  CHECK(server.features.seen().calls == 0);
}

TEST_CASE("Blank lines, CRLF, split lines and a missing last newline are fine", "[protocol]") {
  PipedServer server;
  if (GENERATE(false, true)) fcntl(server.input.reading(), F_SETFL, O_NONBLOCK);
  server.write("\n \t\r\n" + ping + "\r\n" + ping.substr(0, 9));
  CHECK(code_of(server.reply()) == 0);
  server.write(ping.substr(9) + "\n\n" + ping);
  CHECK(code_of(server.reply()) == 0);
  server.input.close_writing();
  CHECK(code_of(server.reply()) == 0);
  CHECK(server.ends_with_no_more_replies());
}

TEST_CASE("The input may be a file", "[protocol]") {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
  std::fputs((std::string(100'000, '\n') + modern(tool_call(1, "echo")).dump()).c_str(), file.get());
  std::rewind(file.get());
  PipedServer server({.input = fileno(file.get())});
  CHECK(code_of(server.reply()) == 0);
  CHECK(server.returns());
}

TEST_CASE("The input may be /dev/null", "[protocol]") {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen("/dev/null", "r"), std::fclose);
  CHECK(PipedServer({.input = fileno(file.get())}).returns());
}

}  // namespace
}  // namespace protocol::testing::framing_test
