#include "protocol/rpc/json_rpc.h"

#include <nlohmann/json.hpp>
#include "base/json_reader.h"

namespace protocol {
namespace {

using base::JsonWriter;
using base::member;
using base::text_of;

using nlohmann::json;

constexpr std::size_t longest_id = 1024;

JsonWriter begin_message(std::string_view id) {
  JsonWriter reply;
  reply.begin_object().key("jsonrpc").string("2.0");
  // JSON-RPC would say "id":null, which MCP forbids and its clients reject.
  if (!id.empty()) reply.key("id").splice(id);
  return reply;
}

void require(bool holds, const char* complaint) {
  if (!holds) throw RpcError(RpcCode::invalid_request, complaint);
}

}  // namespace

MessageKind kind_of(const json& message) {
  require(message.is_object(), "A message must be a JSON object.");
  // Even a malformed response goes unanswered, or two peers could trade errors for ever.
  if (!message.contains("method") && (message.contains("result") || message.contains("error"))) {
    return MessageKind::response;
  }
  require(text_of(member(message, "jsonrpc")) == "2.0", "jsonrpc must be \"2.0\".");
  require(member(message, "method").is_string(), "method must be a string.");
  if (!message.contains("id")) return MessageKind::notification;
  require(!id_text(member(message, "id")).empty(), "id must be an integer or a short string.");
  return MessageKind::request;
}

std::string id_text(const json& value) {
  if (value.is_number_unsigned()) return std::to_string(value.get<std::uint64_t>());
  if (value.is_number_integer()) return std::to_string(value.get<std::int64_t>());
  if (value.is_string() && text_of(value).size() <= longest_id) return JsonWriter().string(text_of(value)).take();
  return {};
}

JsonWriter begin_result(std::string_view id) {
  JsonWriter reply = begin_message(id);
  reply.key("result").begin_object();
  return reply;
}

std::string end_result(JsonWriter& reply) { return reply.end_object().end_object().take(); }

JsonWriter begin_request(std::string_view id, std::string_view method) {
  JsonWriter message = begin_message(id);
  message.key("method").string(method).key("params").begin_object();
  return message;
}

JsonWriter begin_notification(std::string_view method) { return begin_request({}, method); }

std::string end_notification(JsonWriter& message) { return message.end_object().end_object().take(); }

std::string cancellation_of(std::string_view id) {
  JsonWriter message = begin_notification("notifications/cancelled");
  return end_notification(message.key("requestId").splice(id));
}

std::string error_reply(std::string_view id, const RpcError& error) {
  JsonWriter reply = begin_message(id);
  reply.key("error").begin_object();
  reply.key("code").number(static_cast<int>(error.code)).key("message").string(error.what());
  if (!error.data.empty()) reply.key("data").splice(error.data);
  return reply.end_object().end_object().take();
}

}  // namespace protocol
