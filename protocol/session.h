// One client's conversation, on any transport. A message is handled in two steps: `receive` does at once what depends
// on the order of messages, and `answer` does the work, on whichever thread the transport likes.
#pragma once

#include <cstddef>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "protocol/features.h"
#include "protocol/in_flight.h"
#include "protocol/revision.h"
#include "protocol/subscriptions.h"

namespace protocol {

constexpr std::size_t max_batch_messages = 100;
constexpr std::size_t max_batch_reply_bytes = 4 << 20;

struct Method;

// A message or a batch that has been received and not yet answered.
class Exchange {
 public:
  bool may_block() const;
  // Roughly the memory that it holds.
  std::size_t bytes() const { return bytes_; }

 private:
  friend class Session;

  struct Item {
    std::string id;
    std::string refusal;             // The whole reply, if the request was refused on receipt. Then the rest is unset.
    const Method* method = nullptr;  // Also null for a subscription, which has no reply yet.
    Revision revision = newest_legacy_revision;
    const nlohmann::json* params = nullptr;  // Points into json_.
    Call call;
  };

  std::shared_ptr<nlohmann::json> json_;
  std::vector<Item> items_;
  std::size_t bytes_ = 0;
  bool is_batch_ = false;
};

class Session {
 public:
  // Replies come from `answer`. Notifications, and all that answers a subscriptions/listen, go to `send`.
  Session(Features& features, Send send)
      : features_(features), subscriptions_(features.list_changes(), std::move(send)) {}

  // One thread at a time, in the order of arrival. Overwrites `text`. Every exchange must be passed to `answer`.
  Exchange receive(std::string& text);

  // The reply, on one line; empty when none is due. Safe for several threads.
  std::string answer(Exchange exchange, bool queue_is_full = false);

  // Cancels every call, now and from now on. Safe for several threads.
  void close() { in_flight_.close(); }

  // Completes the open subscriptions/listen requests, and returns their ids. Safe for several threads.
  std::vector<std::string> end_subscriptions() { return subscriptions_.complete(); }

 private:
  void receive_batch(Exchange& exchange);
  void receive_message(const nlohmann::json& message, Exchange& exchange);
  void receive_notification(const nlohmann::json& message);
  Exchange::Item accept_request(const std::string& id, const nlohmann::json& message, bool in_batch);
  void initialize(const nlohmann::json& params);
  std::string answer_item(Exchange::Item& item, bool queue_is_full);

  Features& features_;
  InFlight in_flight_;
  Subscriptions subscriptions_;
  // What `initialize` settled. Modern requests neither read nor change it.
  std::optional<Revision> negotiated_;
  std::string client_;
};

}  // namespace protocol
