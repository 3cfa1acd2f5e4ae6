#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "protocol/mcp/list_changes.h"

namespace protocol {

constexpr std::size_t max_subscriptions = 64;

// Takes a message that the server sends of its own accord: a line on stdio, or an event on a stream.
// It is called from any thread, one at a time, and must not call back into the session.
using Send = std::function<void(std::string message)>;

// What one client wants to be told of. Ids are JSON text. Safe for several threads.
class Subscriptions {
 public:
  Subscriptions(ListChanges& changes, Send send);

  // The legacy era: every change, from the end of the handshake on.
  void listen_to_all();

  // The modern era: acknowledges a subscriptions/listen, which then stays open. Throws RpcError.
  void listen(const std::string& id, const nlohmann::json& params);
  bool contains(const std::string& id) const;
  void cancel(const std::string& id);

  // Sends each open request its result, and returns their ids.
  std::vector<std::string> complete();

 private:
  struct Wanted {
    bool tools = false;
    bool resources = false;
  };

  void notify();

  const Send send_;
  mutable std::mutex mutex_;  // Held while sending, so that nothing precedes an acknowledgement or follows a cancel.
  std::map<std::string, Wanted> wanted_;  // The legacy era's is under the empty id.
  ListChanges::Listener listener_;        // Last, as its callback uses the rest.
};

}  // namespace protocol
