#pragma once

#include "server/agent/agent.h"
#include "server/agent/conversation.h"
#include "server/agent/deadline.h"

namespace agent {

// Posts the conversation, retrying while the gateway is busy or failing.
// Throws MODEL_UNAVAILABLE, TIMEOUT or CANCELLED. The gateway's address and its own words go only to the log.
ModelReply next_reply(const settings::Model& model, const base::Environment& environment, Conversation& conversation,
                      const Deadline& deadline, const Progress& progress);

}  // namespace agent
