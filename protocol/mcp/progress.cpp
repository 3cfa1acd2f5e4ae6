#include "protocol/mcp/progress.h"

#include <fmt/core.h>

#include <condition_variable>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/json_reader.h"
#include "protocol/rpc/json_rpc.h"

namespace protocol {

std::jthread report_progress(const nlohmann::json& params, const Send& send, const std::stop_token& cancelled) {
  const nlohmann::json& token = base::member(base::member(params, "_meta"), "progressToken");
  if (!send || (!token.is_string() && !token.is_number_integer())) return {};
  // How much is left cannot be known, so progress counts seconds.
  const auto report = [&send, cancelled, token = id_text(token)](const std::stop_token& answered) {
    constexpr std::chrono::seconds interval(2);
    std::mutex mutex;
    std::unique_lock lock(mutex);
    for (std::chrono::seconds elapsed = interval;; elapsed += interval) {
      std::condition_variable_any().wait_for(lock, answered, interval, [] { return false; });
      if (answered.stop_requested() || cancelled.stop_requested()) return;
      send(fmt::format(
          R"({{"jsonrpc":"2.0","method":"notifications/progress","params":{{"progressToken":{},"progress":{}}}}})",
          token, elapsed.count()));
    }
  };
  try {
    return std::jthread(report);
  } catch (const std::system_error&) {
    return {};  // The call can do without.
  }
}

}  // namespace protocol
