// One client's conversation, on any transport. A message is handled in two steps: `receive` does at once what depends
// on the order of messages, and `answer` does the work, on whichever thread the transport likes.
#pragma once

#include <cstddef>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "protocol/mcp/elicitation.h"
#include "protocol/mcp/features.h"
#include "protocol/mcp/revision.h"
#include "protocol/mcp/subscriptions.h"
#include "protocol/rpc/in_flight.h"
#include "protocol/rpc/rpc_error.h"

namespace protocol {

constexpr std::size_t max_batch_messages = 100;
constexpr std::size_t max_batch_reply_bytes = 4 << 20;

struct Method;

// A message or a batch that has been received and not yet answered.
class Exchange {
 public:
  // Parses `text`, and overwrites it.
  explicit Exchange(std::string& text);

  // Null if it could not be parsed.
  const nlohmann::json& message() const { return *json_; }
  // Why it was refused on receipt, unless it is a batch.
  std::optional<RpcCode> refusal() const;
  // Whether it holds a call that will run.
  bool has_call() const;
  // So may a call that was refused, since Features hears of it.
  bool may_block() const { return has_call() || !refused_calls_.empty(); }
  // Roughly the memory that it holds.
  std::size_t bytes() const { return bytes_; }

 private:
  friend class Session;

  struct Item {
    std::string id;
    std::optional<RpcError> refusal;  // If it was refused on receipt, the rest is unset.
    const Method* method = nullptr;   // Also null for a subscription, which has no reply yet.
    Revision revision = newest_legacy_revision;
    const nlohmann::json* params = nullptr;  // Points into json_.
    Call call;
    bool can_be_asked = false;  // By a request of ours.
  };

  struct RefusedCall {
    const nlohmann::json* message;
    Call call;
  };

  std::shared_ptr<nlohmann::json> json_;
  std::vector<Item> items_;
  std::vector<RefusedCall> refused_calls_;
  std::size_t bytes_ = 0;
  bool is_batch_ = false;
};

class Session {
 public:
  // Replies come from `answer`. Notifications, and all that answers a subscriptions/listen, go to `send`.
  Session(ListChanges& changes, Send send) : subscriptions_(changes, std::move(send)) {}

  // One thread at a time, in the order of arrival. Every exchange must be passed to `answer`.
  Exchange receive(Exchange exchange);
  // In place of `receive`, for what the transport will not take.
  Exchange refuse(Exchange exchange, const RpcError& error) const;

  // What a transport supplies for one exchange.
  struct Context {
    Features& features;
    Send send;  // For what must reach the client before the reply.
    bool queue_is_full = false;
  };

  // The reply, on one line; empty when none is due. Safe for several threads.
  std::string answer(Exchange exchange, const Context& context);

  // No answer can come any more to a question, now or later. Safe for several threads.
  void end_elicitations() { elicitations_.close(); }

  // Cancels every call, now and from now on. Safe for several threads.
  void close() { in_flight_.close(); }

  // Completes the open subscriptions/listen requests, and returns their ids. Safe for several threads.
  std::vector<std::string> end_subscriptions() { return subscriptions_.complete(); }

 private:
  void receive_batch(Exchange& exchange);
  void receive_message(const nlohmann::json& message, Exchange& exchange);
  void note_if_call(const nlohmann::json& refused, Exchange& exchange) const;
  void receive_notification(const nlohmann::json& message);
  Exchange::Item accept_request(const std::string& id, const nlohmann::json& message, bool in_batch);
  void initialize(const nlohmann::json& params);
  std::string answer_item(Exchange::Item& item, const Context& context);

  Elicitations elicitations_;
  InFlight in_flight_;
  Subscriptions subscriptions_;
  // What `initialize` settled. Modern requests neither read nor change it.
  std::optional<Revision> negotiated_;
  std::string client_;
  bool client_can_ask_ = false;
};

// The revision that a message of the modern era names; null for any other.
const nlohmann::json* modern_version_in(const nlohmann::json& message);

}  // namespace protocol
