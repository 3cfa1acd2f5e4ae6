// Any bytes, cut anywhere, give the same lines, and each line gets the reply that JSON-RPC owes it. nlohmann's parser,
// which the server does not use, is the judge of what is JSON.

#include <unistd.h>

#include <array>

#include "base/json_reader.h"
#include "protocol/mcp/session.h"
#include "protocol/rpc/rpc_error.h"
#include "protocol/stdio/line_reader.h"
#include "tests/fuzz/target.h"
#include "tests/protocol/fake_features.h"

namespace fuzz {
namespace {

using nlohmann::json;
using Lines = std::vector<std::optional<std::string>>;  // Nothing stands for a line that is too long.

constexpr std::size_t max_line_bytes = 1024;

class EchoingFeatures : public protocol::testing::FakeFeatures {
  std::optional<protocol::Outcome> call_tool(const std::string& name, const json& arguments,
                                             const protocol::Call& call) override {
    return FakeFeatures::call_tool(name == "fail" || name == "unknown" ? name : "echo", arguments, call);
  }
};

Lines split(std::string_view rest) {
  Lines lines;
  while (!rest.empty()) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    if (line.size() > max_line_bytes) {
      lines.emplace_back();
    } else if (line.find_first_not_of(" \t\r") != std::string_view::npos) {
      lines.emplace_back(line);
    }
  }
  return lines;
}

Lines read_in_pieces(std::string_view rest, std::size_t piece) {
  std::array<int, 2> ends{};
  require(pipe(ends.data()) == 0, "a pipe opens");
  protocol::LineReader reader(ends[0], max_line_bytes);
  Lines lines;
  const auto keep = [&](protocol::LineReader::Line& line) {
    lines.push_back(line.too_long ? std::nullopt : std::optional(line.text));
  };
  while (!rest.empty()) {
    rest.remove_prefix(static_cast<std::size_t>(write(ends[1], rest.data(), std::min(piece, rest.size()))));
    require(reader.read(keep), "input goes on while the pipe is open");
  }
  close(ends[1]);
  require(!reader.read(keep), "input ends with the pipe");
  close(ends[0]);
  return lines;
}

// nlohmann would skip a byte order mark, and take a NUL for the end.
std::optional<json> parse_strictly(const std::string& text) {
  if (text.starts_with("\xEF") || text.find('\0') != std::string::npos) return std::nullopt;
  json value = json::parse(text, nullptr, false);
  return value.is_discarded() ? std::nullopt : std::optional<json>(std::in_place, std::move(value));
}

// The line's value, if we read it.
std::optional<json> check_reading(const std::string& line) {
  std::optional<json> expected = parse_strictly(line);
  std::string scratch = line;
  json value;
  try {
    base::read_json(scratch, value);
  } catch (const base::JsonError& error) {
    const std::string_view message = error.what();
    const bool is_a_limit = error.cause == base::JsonError::Cause::too_large || message.find("Number") != message.npos;
    require(!expected || is_a_limit, "JSON is refused only for a limit", message);
    return std::nullopt;
  }
  require(expected && *expected == value, "what we read is JSON, and has that value", line);
  return expected;
}

json checked_message(const std::string& text) {
  const std::optional<json> message = parse_strictly(text);
  require(message.has_value(), "we write JSON", text);
  for (const char* line_end : {"\n", "\r", "\u2028", "\u2029"}) {
    require(text.find(line_end) == std::string::npos, "a message is one line", text);
  }
  return *message;
}

void check_reply(const json& request, const json& reply) {
  require(reply.at("jsonrpc") == "2.0" && reply.contains("result") != reply.contains("error"),
          "a reply is a result or an error", reply.dump());
  const json id = request.contains("id") ? request["id"] : json();
  const bool is_id = id.is_string() || id.is_number_integer();
  require(is_id ? reply.at("id") == id : !reply.contains("id") && reply.contains("error"),
          "a reply has its request's id", reply.dump());
  if (reply.contains("error"))
    return require(reply["error"].at("code") != -32603 || request["method"] == "resources/read",
                   "no input is an internal error", reply.dump());
  if (request["method"] != "tools/call" || request["params"]["name"] == "fail") return;
  const json arguments = request["params"].value("arguments", json());
  const json echo = json::parse(reply["result"].at("content").at(0).at("text").get<std::string>());
  require(echo == (arguments.is_null() ? json::object() : arguments), "a tool's text arrives whole", reply.dump());
}

bool is_owed_a_reply(const json& message) {
  if (!message.contains("method")) return !message.contains("result") && !message.contains("error");
  return message.contains("id") || !message["method"].is_string() || message.value("jsonrpc", json()) != "2.0";
}

void check_answer(const json& message, const std::string& answer) {
  if (answer.empty()) {
    const bool is_pending = message.contains("method") && message["method"] == "subscriptions/listen";
    return require(message.is_array() || is_pending || !is_owed_a_reply(message), "a request is answered");
  }
  const json reply = checked_message(answer);
  require(is_owed_a_reply(message), "a notification or a response is not answered", answer);
  if (!reply.is_array()) return check_reply(message, reply);

  require(message.is_array(), "only a batch gets a batch", answer);
  std::vector<json> requests;
  std::copy_if(message.begin(), message.end(), std::back_inserter(requests), is_owed_a_reply);
  // A batch can cancel its own calls.
  if (message.dump().find("notifications/cancelled") != std::string::npos) return;
  require(reply.size() == requests.size(), "each request of a batch is answered", answer);
  for (std::size_t i = 0; i < requests.size(); ++i) check_reply(requests[i], reply[i]);
}

}  // namespace

void check(const std::string& input) {
  const Lines lines = read_in_pieces(input, 1 + input.size() / 16 + input.size() % 101);
  require(lines == split(input), "lines do not depend on how the bytes arrive");

  EchoingFeatures features;
  const protocol::Send check_sent = [](const std::string& notification) { checked_message(notification); };
  protocol::Session session(features.list_changes(), check_sent);
  for (const std::optional<std::string>& line : lines) {
    if (!line) continue;
    std::string scratch = *line;
    const std::string answer = session.answer(session.receive(protocol::Exchange(scratch)), {features, check_sent});
    check_answer(check_reading(*line).value_or(json()), answer);
  }
  session.end_subscriptions();
}

}  // namespace fuzz
