// The envelope of JSON-RPC 2.0. An id is kept as its JSON text, so 1 and "1" differ; it is empty when there is none.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "base/json_writer.h"
#include "protocol/rpc/rpc_error.h"

namespace protocol {

enum class MessageKind { request, notification, response };

// Throws RpcError for anything else.
MessageKind kind_of(const nlohmann::json& message);

// Empty unless `value` is an integer or a string of sensible length.
std::string id_text(const nlohmann::json& value);

// The caller writes the result's members between these two.
base::JsonWriter begin_result(std::string_view id);
std::string end_result(base::JsonWriter& reply);

// The caller writes the members of params between these two.
base::JsonWriter begin_notification(std::string_view method);
std::string end_notification(base::JsonWriter& message);

// The same for a request of ours, which also ends with end_notification.
base::JsonWriter begin_request(std::string_view id, std::string_view method);

std::string cancellation_of(std::string_view id);

std::string error_reply(std::string_view id, const RpcError& error);

}  // namespace protocol
