#include "protocol/mcp/session.h"

#include "tests/protocol/piped_server.h"
#include "tests/support/catch.h"

namespace protocol::testing::session_test {
namespace {

TEST_CASE("initialize echoes a legacy revision, or offers the newest", "[protocol]") {
  PipedServer server;
  for (const char* version : {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}) {
    CHECK(server.initialize(version)["result"]["protocolVersion"] == version);
  }
  CHECK(server.initialize("2026-07-28")["result"]["protocolVersion"] == "2025-11-25");
  CHECK(server.initialize("1999-01-01")["result"] == R"({"protocolVersion": "2025-11-25",
    "serverInfo": {"name": "fake", "version": "1.2"},
    "capabilities": {"tools": {"listChanged": true}, "resources": {"listChanged": true}},
    "instructions": "List, then select."})"_json);
  CHECK(code_of(server.ask(request(1, "initialize"))) == -32602);
}

TEST_CASE("Before initialize, a request must be a ping or name its revision", "[protocol]") {
  PipedServer server;
  CHECK(server.ask(request(1, "ping"))["result"] == json::object());
  CHECK(code_of(server.ask(modern(request(2, "tools/list")))) == 0);
  CHECK(code_of(server.ask(request(3, "tools/list"))) == -32602);
  CHECK(code_of(server.ask(request(4, "tools/list", {{"_meta", {{"progressToken", 1}}}}))) == -32602);
}

TEST_CASE("Each era has its own methods", "[protocol]") {
  PipedServer server;
  server.initialize();
  CHECK(server.ask(modern(request(1, "server/discover")))["result"] == R"({"resultType": "complete",
    "ttlMs": 0, "cacheScope": "private",
    "_meta": {"io.modelcontextprotocol/serverInfo": {"name": "fake", "version": "1.2"}},
    "supportedVersions": ["2026-07-28"],
    "capabilities": {"tools": {"listChanged": true}, "resources": {"listChanged": true}},
    "instructions": "List, then select."})"_json);
  CHECK(code_of(server.ask(request(2, "server/discover"))) == -32601);
  CHECK(code_of(server.ask(modern(request(3, "ping")))) == -32601);
  CHECK(code_of(server.ask(modern(request(4, "initialize")))) == -32601);
  CHECK(code_of(server.ask(request(5, "prompts/list"))) == -32601);
}

TEST_CASE("A modern request needs a modern revision and capabilities", "[protocol]") {
  PipedServer server;
  json message = request(1, "tools/list");
  for (const char* version : {"2099-01-01", "2025-11-25"}) {
    json reply = server.ask(modern(message, version));
    CHECK(code_of(reply) == -32022);
    CHECK(reply["error"]["data"] == json{{"supported", json::array({"2026-07-28"})}, {"requested", version}});
  }
  CHECK(code_of(server.ask(modern(message, 7))) == -32602);
  message = modern(message);
  message["params"]["_meta"].erase("io.modelcontextprotocol/clientCapabilities");
  CHECK(code_of(server.ask(message)) == -32602);
}

TEST_CASE("A modern request takes nothing from the handshake", "[protocol]") {
  PipedServer server;
  server.initialize();
  json call = modern(tool_call(1, "client"));
  CHECK(server.ask(call)["result"]["structuredContent"] == json{{"client", ""}});
  call["params"]["_meta"]["io.modelcontextprotocol/clientInfo"] = {{"name", "other"}, {"version", "8"}};
  CHECK(server.ask(call)["result"]["structuredContent"]["client"] == "other 8");
  CHECK(server.ask(tool_call(2, "client"))["result"]["structuredContent"]["client"] == "tester 7");
}

TEST_CASE("A reply has only the fields of its revision", "[protocol]") {
  const std::string version = GENERATE("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28");
  CAPTURE(version);
  const bool is_modern = version == "2026-07-28";
  PipedServer server;
  if (!is_modern) server.initialize(version);
  const auto ask = [&](const json& message) { return server.ask(is_modern ? modern(message) : message); };

  json listed = ask(request(1, "tools/list"))["result"];
  CHECK(listed["tools"][0].contains("annotations") == (version >= "2025-03-26"));
  CHECK(listed["tools"][0].contains("outputSchema") == (version >= "2025-06-18"));
  CHECK(!listed["tools"][1].contains("outputSchema"));
  CHECK(listed.contains("ttlMs") == is_modern);

  json called = ask(tool_call(2, "echo", {{"n", 1}}))["result"];
  CHECK(called["content"] == R"([{"type": "text", "text": "{\"n\":1}"}])"_json);
  CHECK(called.contains("structuredContent") == (version >= "2025-06-18"));
  CHECK(called.contains("resultType") == is_modern);
  CHECK(!called.contains("ttlMs"));

  json unknown = ask(request(3, "resources/read", {{"uri", "view://none"}}));
  CHECK(code_of(unknown) == (is_modern ? -32602 : -32002));
  CHECK(unknown["error"]["data"]["uri"] == "view://none");
}

TEST_CASE("Tools", "[protocol]") {
  PipedServer server;
  server.initialize();

  SECTION("annotations say which only read") {
    json tools = server.ask(request(1, "tools/list"))["result"]["tools"];
    CHECK(tools[0]["annotations"]["readOnlyHint"] == true);
    CHECK(tools[1]["annotations"]["readOnlyHint"] == false);
  }
  SECTION("schemas and results keep their order and their digits") {
    server.send(request(1, "tools/list"));
    CHECK(server.line().find(R"({"type":"object","properties":{"z":{},"a":{}}})") != std::string::npos);
    server.send(tool_call(2, "raw", {{"json", R"({"z":1.50,"a":2})"}}));
    CHECK(server.line() == R"({"jsonrpc":"2.0","id":2,"result":{"content":[{"type":"text",)"
                           R"("text":"{\"z\":1.50,\"a\":2}"}],"structuredContent":{"z":1.50,"a":2}}})");
  }
  SECTION("arguments arrive as they were sent") {
    const json arguments = R"({"a": [null, true, -9223372036854775808, 18446744073709551615, 0.1, -1e300, {}],
                               "text": "\u0000ñ\ud83d\ude00\u2028"})"_json;
    server.write(tool_call(1, "echo", arguments).dump(-1, ' ', /*ensure_ascii=*/true) + "\n");
    CHECK(server.reply()["result"]["structuredContent"].dump() == arguments.dump());
  }
  SECTION("missing or null arguments are an empty object") {
    CHECK(server.ask(request(1, "tools/call", {{"name", "echo"}}))["result"]["structuredContent"] == json::object());
    CHECK(server.ask(tool_call(2, "echo", nullptr))["result"]["structuredContent"] == json::object());
  }
  SECTION("a failure has no structured content") {
    CHECK(server.ask(tool_call(1, "fail"))["result"] ==
          R"({"content": [{"type": "text", "text": "{\"error\":\"FAILED\"}"}], "isError": true})"_json);
  }
  SECTION("a malformed request is a JSON-RPC error") {
    CHECK(code_of(server.ask(tool_call(1, "none"))) == -32602);
    CHECK(code_of(server.ask(tool_call(1, "echo", json::array()))) == -32602);
    CHECK(code_of(server.ask(request(1, "tools/call"))) == -32602);
    CHECK(code_of(server.ask(request(1, "tools/list", json::array()))) == -32602);
    CHECK(code_of(server.ask(request(1, "tools/list", {{"cursor", "x"}}))) == -32602);
  }
  SECTION("an exception's text stays on the server") {
    const json reply = server.ask(tool_call(1, "throw"));
    CHECK(code_of(reply) == -32603);
    CHECK(reply.dump().find("secret") == std::string::npos);
  }
}

TEST_CASE("Resources are listed in pages, and read", "[protocol]") {
  PipedServer server;
  server.initialize();
  CHECK(server.ask(request(1, "resources/list"))["result"] == R"({"nextCursor": "more", "resources": [
    {"uri": "view://good", "name": "good", "description": "It can be read.", "mimeType": "application/json"}]})"_json);
  CHECK(server.ask(request(2, "resources/list", {{"cursor", "more"}}))["result"] ==
        R"({"resources": [{"uri": "view://broken", "name": "broken", "mimeType": "application/json"}]})"_json);
  CHECK(code_of(server.ask(request(3, "resources/list", {{"cursor", "x"}}))) == -32602);
  CHECK(server.ask(request(4, "resources/templates/list"))["result"]["resourceTemplates"] == json::array());
  CHECK(server.ask(request(5, "resources/read", {{"uri", "view://good"}}))["result"]["contents"] ==
        R"([{"uri": "view://good", "mimeType": "application/json", "text": "{\"name\":\"good\"}"}])"_json);

  json failed = server.ask(request(6, "resources/read", {{"uri", "view://broken"}}));
  CHECK(code_of(failed) == -32603);
  CHECK(failed["error"]["data"]["error"] == "FAILED");
}

TEST_CASE("Other revisions than 2025-03-26 refuse a batch", "[protocol]") {
  PipedServer server;
  const json batch = json::array({request(1, "ping")});
  CHECK(code_of(server.ask(batch)) == -32600);
  server.initialize(GENERATE("2024-11-05", "2025-06-18", "2025-11-25"));
  CHECK(code_of(server.ask(batch)) == -32600);
}

TEST_CASE("Batches", "[protocol]") {
  PipedServer server;
  server.initialize("2025-03-26");

  SECTION("each request gets its own reply") {
    const json replies = server.ask({tool_call(1, "echo"), cancellation(9), 42, request(2, "ping"),
                                     tool_call(1, "echo"), request(3, "initialize"), modern(request(4, "tools/list"))});
    std::vector<int> codes;
    for (const json& reply : replies) codes.push_back(code_of(reply));
    CHECK(codes == std::vector{0, -32600, 0, -32600, -32600, -32600});
  }
  SECTION("a cancelled call is left out") {
    CHECK(server.ask({tool_call(1, "wait"), request(2, "ping"), cancellation(1)}).size() == 1);
    server.send(json::array({tool_call(3, "wait"), cancellation(3)}));
    server.send(json::array({cancellation(4)}));
    CHECK(server.ends_with_no_more_replies());
  }
  SECTION("its size is bounded") {
    CHECK(code_of(server.ask(json::array())) == -32600);
    CHECK(server.ask(json(max_batch_messages, request(1, "ping"))).size() == max_batch_messages);
    CHECK(code_of(server.ask(json(max_batch_messages + 1, request(1, "ping")))) == -32600);
  }
  SECTION("so is the size of its reply") {
    const json half = {{"bytes", max_batch_reply_bytes / 2}};
    json replies = server.ask({tool_call(1, "large", half), tool_call(2, "large", half), request(3, "ping")});
    CHECK(code_of(replies[0]) == 0);
    CHECK(code_of(replies[1]) == -32603);
    CHECK(code_of(replies[2]) == 0);
  }
}

}  // namespace
}  // namespace protocol::testing::session_test
