// A yes-or-no question to the client's user, in both eras.
#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <nlohmann/json_fwd.hpp>

#include "base/json_writer.h"
#include "protocol/mcp/features.h"
#include "protocol/mcp/subscriptions.h"

namespace protocol {

// Whether a client with these capabilities can show a form.
bool can_elicit(const nlohmann::json& capabilities);

// The modern era: what a request brings back, and the members of the result that asks.
Elicitation elicitation_by_retry(const nlohmann::json& params);
void write_input_request(const std::string& prompt, const std::string& state, base::JsonWriter& out);

// The legacy era: our requests to one client that await its response. Safe for several threads.
class Elicitations {
 public:
  Answer ask(const std::string& prompt, const Send& send, std::chrono::steady_clock::time_point deadline,
             const std::stop_token& stop);
  void take_response(const std::string& id, const nlohmann::json& response);
  void close();

 private:
  std::mutex mutex_;
  std::condition_variable_any answered_;
  std::map<std::string, std::optional<Answer>> open_;
  std::size_t asked_ = 0;
  bool closed_ = false;
};

}  // namespace protocol
