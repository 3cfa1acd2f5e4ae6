#include "protocol/mcp/session.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/json_reader.h"
#include "base/utf8.h"
#include "protocol/mcp/methods.h"
#include "protocol/mcp/progress.h"
#include "protocol/mcp/refused_calls.h"
#include "protocol/rpc/json_rpc.h"

namespace protocol {
namespace {

using base::JsonWriter;
using base::member;
using base::text_of;

using nlohmann::json;

constexpr std::string_view version_key = "io.modelcontextprotocol/protocolVersion";
constexpr std::string_view capabilities_key = "io.modelcontextprotocol/clientCapabilities";
constexpr std::string_view client_key = "io.modelcontextprotocol/clientInfo";

std::string client_name(const json& info) {
  std::string name(base::excerpt(text_of(member(info, "name"))));
  const std::string_view version = base::excerpt(text_of(member(info, "version")));
  if (!name.empty() && !version.empty()) name.append(" ").append(version);
  return name;
}

Revision modern_revision(const json& meta) {
  const json& version = member(meta, version_key);
  if (!version.is_string()) throw RpcError(RpcCode::invalid_params, fmt::format("{} must be a string.", version_key));

  const std::optional<Revision> revision = revision_named(text_of(version));
  if (!revision || !is_modern(*revision)) {
    JsonWriter data;
    write_modern_revisions(data.begin_object().key("supported"));
    data.key("requested").string(base::excerpt(text_of(version))).end_object();
    throw RpcError(RpcCode::unsupported_version, "Unsupported protocol version.", data.take());
  }
  if (!member(meta, capabilities_key).is_object()) {
    throw RpcError(RpcCode::invalid_params, fmt::format("params._meta needs the object {}.", capabilities_key));
  }
  return *revision;
}

}  // namespace

const json* modern_version_in(const json& message) {
  const json& meta = member(member(message, "params"), "_meta");
  return meta.contains(version_key) ? &member(meta, version_key) : nullptr;
}

Exchange::Exchange(std::string& text) : json_(std::make_shared<json>()) {
  try {
    bytes_ = base::read_json(text, *json_);
  } catch (const base::JsonError& error) {
    *json_ = nullptr;
    const bool is_malformed = error.cause == base::JsonError::Cause::malformed;
    items_.push_back(
        {.refusal = RpcError(is_malformed ? RpcCode::parse_error : RpcCode::invalid_request, error.what())});
    // Parsing has overwritten quotes and escapes, but not a method's name.
    if (const json& call = call_named_in(text); is_call(call)) {
      refused_calls_.push_back({&call, {.received = std::chrono::steady_clock::now()}});
    }
  }
}

std::optional<RpcCode> Exchange::refusal() const {
  if (is_batch_ || items_.empty() || !items_.front().refusal) return std::nullopt;
  return items_.front().refusal->code;
}

bool Exchange::has_call() const {
  return std::any_of(items_.begin(), items_.end(),
                     [](const Item& item) { return item.method != nullptr && protocol::may_block(*item.method); });
}

Exchange Session::receive(Exchange exchange) {
  if (exchange.refusal()) {
    for (Exchange::RefusedCall& refused : exchange.refused_calls_) refused.call.client = client_;
    return exchange;
  }
  try {
    if (exchange.json_->is_array()) {
      receive_batch(exchange);
    } else {
      receive_message(*exchange.json_, exchange);
    }
  } catch (const RpcError& error) {
    return refuse(std::move(exchange), error);
  }
  return exchange;
}

Exchange Session::refuse(Exchange exchange, const RpcError& error) const {
  const json& whole = *exchange.json_;
  exchange.items_ = {{.id = id_text(member(whole, "id")), .refusal = error}};
  if (whole.is_array()) {
    for (const json& message : whole) note_if_call(message, exchange);
  } else {
    note_if_call(whole, exchange);
  }
  return exchange;
}

void Session::note_if_call(const json& refused, Exchange& exchange) const {
  if (!is_call(refused) || exchange.refused_calls_.size() == max_batch_messages) return;
  const std::string named = client_name(member(member(member(refused, "params"), "_meta"), client_key));
  exchange.refused_calls_.push_back(
      {&refused, {.client = named.empty() ? client_ : named, .received = std::chrono::steady_clock::now()}});
}

void Session::receive_batch(Exchange& exchange) {
  const json& messages = *exchange.json_;
  if (!negotiated_ || !has_batches(*negotiated_)) {
    throw RpcError(RpcCode::invalid_request, "Only revision 2025-03-26 has batches. Send one message at a time.");
  }
  if (messages.empty() || messages.size() > max_batch_messages) {
    throw RpcError(RpcCode::invalid_request, fmt::format("A batch must have 1 to {} messages.", max_batch_messages));
  }
  exchange.is_batch_ = true;
  for (const json& message : messages) receive_message(message, exchange);
}

void Session::receive_message(const json& message, Exchange& exchange) {
  const std::string id = id_text(member(message, "id"));
  try {
    const MessageKind kind = kind_of(message);
    if (kind == MessageKind::request) {
      exchange.items_.push_back(accept_request(id, message, exchange.is_batch_));
    } else if (kind == MessageKind::notification) {
      receive_notification(message);
      note_if_call(message, exchange);  // Without an id, it is not run.
    } else {
      elicitations_.take_response(id, message);
    }
  } catch (const RpcError& error) {
    exchange.items_.push_back({.id = id, .refusal = error});
    note_if_call(message, exchange);
  }
}

void Session::receive_notification(const json& message) {
  const std::string& method = text_of(member(message, "method"));
  if (method == "notifications/cancelled") {
    const std::string id = id_text(member(member(message, "params"), "requestId"));
    in_flight_.cancel(id);
    subscriptions_.cancel(id);
  } else if (method == "notifications/initialized" && negotiated_) {
    subscriptions_.listen_to_all();
  }
}

Exchange::Item Session::accept_request(const std::string& id, const json& message, bool in_batch) {
  const std::string& method = text_of(member(message, "method"));
  const json& params = member(message, "params");
  const json& meta = member(params, "_meta");
  const bool modern = modern_version_in(message) != nullptr;

  if (in_flight_.contains(id) || subscriptions_.contains(id)) {
    throw RpcError(RpcCode::invalid_request, "A request with this id is still running.");
  }
  if (in_batch && (modern || method == "initialize")) {
    throw RpcError(RpcCode::invalid_request, "This request cannot be part of a batch.");
  }
  if (!params.is_object() && !params.is_null()) throw RpcError(RpcCode::invalid_params, "params must be an object.");

  Exchange::Item item{.id = id, .params = &params};
  if (modern) {
    item.revision = modern_revision(meta);
    item.call.client = client_name(member(meta, client_key));
    if (can_elicit(member(meta, capabilities_key))) item.call.elicitation = elicitation_by_retry(params);
    if (method == "subscriptions/listen") {
      subscriptions_.listen(id, params);
      return item;
    }
  } else {
    if (method == "initialize") initialize(params);
    if (!negotiated_ && method != "ping") {
      throw RpcError(RpcCode::invalid_params,
                     fmt::format("Send initialize first, or give {} in params._meta.", version_key));
    }
    item.revision = negotiated_.value_or(newest_legacy_revision);
    item.call.client = client_;
    item.can_be_asked = client_can_ask_;
  }
  item.method = &find_method(method, item.revision);
  item.call.received = std::chrono::steady_clock::now();
  if (may_block(*item.method)) item.call.stop = in_flight_.add(id);
  return item;
}

void Session::initialize(const json& params) {
  const json& version = member(params, "protocolVersion");
  if (!version.is_string()) throw RpcError(RpcCode::invalid_params, "params.protocolVersion must be a string.");
  const std::optional<Revision> asked = revision_named(text_of(version));
  negotiated_ = asked && !is_modern(*asked) ? *asked : newest_legacy_revision;
  client_ = client_name(member(params, "clientInfo"));
  client_can_ask_ = can_elicit(member(params, "capabilities"));
}

std::string Session::answer(Exchange exchange, const Context& context) {
  for (const auto& [message, call] : exchange.refused_calls_) {
    report_refused_call(text_of(member(*message, "method")), member(*message, "params"), call, context.features);
  }
  if (exchange.items_.empty()) return {};
  if (!exchange.is_batch_) return answer_item(exchange.items_.front(), context);

  JsonWriter replies;
  replies.begin_array();
  bool any_reply = false;
  for (Exchange::Item& item : exchange.items_) {
    std::string reply = answer_item(item, context);
    if (reply.empty()) continue;
    if (replies.size() + reply.size() > max_batch_reply_bytes) {
      reply = error_reply(item.id, {RpcCode::internal_error, "The reply does not fit in the batch. Ask for it alone."});
    }
    replies.splice(reply);
    any_reply = true;
  }
  return any_reply ? replies.end_array().take() : std::string();
}

std::string Session::answer_item(Exchange::Item& item, const Context& context) {
  if (item.method == nullptr) return item.refusal ? error_reply(item.id, *item.refusal) : "";

  // A call that is already cancelled still reaches Features, which audits it.
  item.call.queue_is_full = context.queue_is_full;
  if (item.can_be_asked) {
    item.call.elicitation.ask = [&](const std::string& prompt, std::chrono::steady_clock::time_point deadline) {
      return elicitations_.ask(prompt, context.send, deadline, item.call.stop);
    };
  }
  std::jthread progress;
  if (may_block(*item.method)) progress = report_progress(*item.params, context.send, item.call.stop);
  std::string reply = reply_to(*item.method, {item.id, item.revision, *item.params, item.call}, context.features);
  if (may_block(*item.method) && !in_flight_.finish(item.id, item.call.stop)) return {};
  return reply;
}

}  // namespace protocol
