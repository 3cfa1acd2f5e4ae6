#pragma once

#include <nlohmann/json_fwd.hpp>
#include <stop_token>
#include <thread>

#include "protocol/mcp/session.h"

namespace protocol {

// Tells a client that gave a progressToken that its call goes on, until the thread ends or the call is cancelled.
// Many clients give up on a silent call. `send` must outlive the thread.
std::jthread report_progress(const nlohmann::json& params, const Send& send, const std::stop_token& cancelled);

}  // namespace protocol
