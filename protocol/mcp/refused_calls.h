// Finds the calls in what was refused as a message, so that Features hears of every attempt.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

#include "protocol/mcp/features.h"

namespace protocol {

// Whether its method is tools/call or resources/read, whatever else is wrong with it.
bool is_call(const nlohmann::json& message);

// Stands in for text that cannot be parsed: a call with no params if the text names such a method, or else null.
const nlohmann::json& call_named_in(std::string_view text);

// `params` may be anything.
void report_refused_call(std::string_view method, const nlohmann::json& params, const Call& call, Features& features);

}  // namespace protocol
