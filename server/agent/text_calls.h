// How a model without tool calls asks for a tool: by writing SQL, or a CALL line, in its text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "server/agent/model_reply.h"
#include "server/agent/offer.h"

namespace agent {

std::string text_call_instructions(const Offer& offer);

// Only the first: what a model writes after it rests on a result that it has not seen.
std::optional<ToolCall> find_text_call(std::string_view text);

// Whether it is more than one bare statement or one block.
bool has_prose(std::string_view text);

}  // namespace agent
